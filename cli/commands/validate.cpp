#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/plan_input.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/plan/filling.hpp"

namespace tgrun::cli {
namespace {

void write_diagnostics(JsonWriter& json, const Diagnostics& diagnostics, bool errors) {
  const auto of_kind = [&](const Diagnostic& diagnostic) { return diagnostic.is_error == errors; };
  json.objects(diagnostics.all() | std::views::filter(of_kind), [&](const Diagnostic& diagnostic) {
    json.field("file", repair_utf8(diagnostics.file()));
    json.field("line", diagnostic.location.line);
    json.field("column", diagnostic.location.column);
    json.field("message", repair_utf8(diagnostic.message));
  });
}

}  // namespace

Result<int> validate_command(Invocation& call) {
  PlanInput input;
  bool strict = false;
  TGRUN_TRY(call.parse(Arguments{input.file_argument(),
                                 input.set_argument(),
                                 {"--strict", &strict, "Treat warnings as errors"},
                                 call.json_flag()} +
                       input.caller_arguments()));

  const LoadedPlan loaded = TGRUN_TRY(input.load(std::filesystem::current_path()));
  const bool is_valid = loaded.plan && (!strict || loaded.diagnostics.all().empty());
  if (call.wants_json()) {
    print_json([&](JsonWriter& json) {
      json.field("valid", is_valid);
      json.field("tasks", loaded.plan ? std::optional(loaded.plan->tasks.size()) : std::nullopt);
      write_diagnostics(json.key("errors"), loaded.diagnostics, true);
      write_diagnostics(json.key("warnings"), loaded.diagnostics, false);
    });
  } else {
    print_note(loaded.diagnostics.text());
    if (is_valid)
      print_result(fmt::format("{} is valid: {}\n", loaded.diagnostics.file(),
                               counted(loaded.plan->tasks.size(), "task")));
    if (const std::string lack = is_valid ? describe_missing_inputs(*loaded.plan) : ""; !lack.empty())
      print_note(fmt::format("To run, {}\n", lack));
  }
  return is_valid ? exit_status::ok : exit_status::bad_input;
}

}  // namespace tgrun::cli
