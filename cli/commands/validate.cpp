#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/plan_input.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"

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

class ValidateCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{plan_.file_argument(), {"--strict", &strict_, "Treat warnings as errors"}, json_flag()} +
           plan_.caller_arguments();
  }

  Result<int> run() override {
    const LoadedPlan loaded = TGRUN_TRY(plan_.load(std::filesystem::current_path()));
    const bool is_valid = loaded.plan && (!strict_ || loaded.diagnostics.all().empty());
    if (wants_json()) {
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
    }
    return is_valid ? exit_status::ok : exit_status::bad_input;
  }

 private:
  PlanInput plan_;
  bool strict_ = false;
};

}  // namespace

const Verb validate_verb{"validate", "Check a plan, and report all its errors",
                         make_command<ValidateCommand>};

}  // namespace tgrun::cli
