#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/plan_input.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/assist/import/importer.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/machine/loader/source.hpp"

namespace tgrun::cli {
namespace {

std::string describe_import(const Imported& imported, bool has_gate) {
  std::string text =
      fmt::format("Imported {} with {} from {}. Left out: {} finished", counted(imported.tasks, "task"),
                  counted(imported.edges, "edge"), imported.format, imported.finished);
  if (imported.groups > 0) text += ", " + counted(imported.groups, "epic");
  if (!imported.set_aside.empty())
    text +=
        fmt::format(", {} set aside ({})", imported.set_aside.size(), fmt::join(imported.set_aside, ", "));
  return text +
         (has_gate ? ".\n" : ".\nOnly a reviewer checks these tasks. With --gate CMD, a command does too.\n");
}

std::string import_json(const Imported& imported) {
  return json_object([&](JsonWriter& json) {
           json.field("format", imported.format);
           json.field("tasks", imported.tasks);
           json.field("edges", imported.edges);
           json.field("finished", imported.finished);
           json.field("epics", imported.groups);
           json.field("set_aside", imported.set_aside);
           json.field("plan", imported.plan);
         }) +
         '\n';
}

class ImportCommand final : public Command {
 public:
  Arguments arguments() override {
    return {{.names = "FILE",
             .target = &file_,
             .help = "A tasks.json, an issues.jsonl or a tasks.md; - for standard input",
             .required = true},
            {"--gate", &options_.gate, "A command that has to pass after each task", "CMD"},
            {"--tag", &options_.tag, "Which of Task Master's lists (default: master)", "TAG"},
            json_flag(json_)};
  }

  Result<int> run() override {
    const Roster config = TGRUN_TRY(load_config(config_file()));
    if (!is_utf8(options_.gate)) return bad_input("--gate is not UTF-8");
    if (const std::string objection = config.policy.objection_to(options_.gate); !objection.empty())
      return bad_input("--gate is refused by the command policy: " + objection);
    const Imported imported = import_tasks(TGRUN_TRY(read_source(file_)), file_, options_);
    print_note(imported.diagnostics.text());
    if (imported.plan.empty()) return bad_input("");
    const LoadedPlan loaded = parse_plan(imported.plan, "the plan",
                                         {.directory = std::filesystem::current_path(), .config = config});
    if (!loaded.plan)
      return bad_input(fmt::format("{} makes no valid plan:\n{}", file_, trim(loaded.diagnostics.text())));
    print_data(json_ ? import_json(imported) : imported.plan);
    print_note(describe_import(imported, !options_.gate.empty()));
    return exit_status::ok;
  }

 private:
  std::string file_;
  ImportOptions options_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> import_command() {
  return std::make_unique<ImportCommand>();
}

}  // namespace tgrun::cli
