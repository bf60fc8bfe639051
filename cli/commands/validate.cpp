#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/plan_input.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"

namespace tgrun::cli {
namespace {

std::string to_json(const LoadedPlan& loaded, bool is_valid) {
  std::string text;
  JsonWriter json(text);
  const auto list = [&](std::string_view name, bool errors) {
    const auto of_kind = [&](const Diagnostic& diagnostic) { return diagnostic.is_error == errors; };
    json.key(name).objects(loaded.diagnostics.all() | std::views::filter(of_kind),
                           [&](const Diagnostic& diagnostic) {
                             json.field("file", repair_utf8(loaded.diagnostics.file()));
                             json.field("line", diagnostic.place.line);
                             json.field("column", diagnostic.place.column);
                             json.field("message", repair_utf8(diagnostic.message));
                           });
  };
  json.object([&] {
    json.field("valid", is_valid);
    json.field("tasks", loaded.plan ? std::optional(loaded.plan->tasks.size()) : std::nullopt);
    list("errors", true);
    list("warnings", false);
  });
  return text + '\n';
}

class ValidateCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{
               plan_.file_argument(), {"--strict", &strict_, "Treat warnings as errors"}, json_flag(json_)} +
           plan_.pick_arguments() + plan_.model_arguments();
  }

  Result<int> run() override {
    const LoadedPlan loaded = TGRUN_TRY(plan_.load(std::filesystem::current_path()));
    const bool is_valid = loaded.plan && (!strict_ || loaded.diagnostics.all().empty());
    if (json_) {
      print_data(to_json(loaded, is_valid));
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
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> validate_command() {
  return std::make_unique<ValidateCommand>();
}

}  // namespace tgrun::cli
