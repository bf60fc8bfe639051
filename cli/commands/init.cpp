#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/planning.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/assist/planner/plan_templates.hpp"
#include "runtime/assist/planner/project_commands.hpp"
#include "runtime/assist/planner/starter_plan.hpp"
#include "runtime/assist/planner/user_choices.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun::cli {
namespace {

std::string advice_on_changelogs(const StarterPlan& plan) {
  std::string text;
  for (const std::string& name : plan.changelogs) {
    text += fmt::format(
        "Tasks that each add a line to {0} will conflict. To have git keep all their lines:\n"
        "  echo '/{0} merge=union' >> .gitattributes\n",
        name);
  }
  return text;
}

std::string describe_checks(const StarterPlan& plan) {
  if (plan.check.empty())
    return "No tests were recognised, so only a reviewer checks the work. `init --gate CMD` names them.";
  const std::string_view use =
      plan.only_reads ? "the review is told the result of" : "every task is gated by";
  if (plan.toolchain.empty()) return fmt::format("In it, {}: {}", use, plan.check);
  return fmt::format("This is a {} project, so {}: {}", plan.toolchain, use, plan.check);
}

}  // namespace

Result<int> init_command(Invocation& call) {
  StarterChoices choices;
  const std::string& file = choices.file;
  TGRUN_TRY(call.parse(
      {{"FILE", &choices.file, "The file to write (default: plan.yaml), or - for standard output"},
       {"--template", &choices.template_name,
        fmt::format("Write a plan that is ready to run: {}", fmt::join(template_names(), ", ")), "TEMPLATE"},
       {"--gate", &choices.gate, "The command that runs the tests (default: the toolchain's usual one)",
        "CMD"},
       setup_argument(choices.setup),
       call.json_flag()}));

  const Path folder = std::filesystem::current_path();
  if (!choices.gate.empty())
    TGRUN_TRY(check_choices(choices.gate, {}, {}, TGRUN_TRY(load_config(config_file()))));
  TGRUN_TRY(check_setup(choices.setup, folder));
  const StarterPlan plan = TGRUN_TRY(starter_plan(folder, choices));
  if (file == "-") {
    print_data(plan.text);
    print_note(plan.advice + advice_on_changelogs(plan));
    return exit_status::ok;
  }
  if (std::error_code error; exists(std::filesystem::symlink_status(file, error)))
    return bad_input(
        fmt::format("{} exists, and is left as it is. Name another file, or - to print the plan.", file));
  TGRUN_TRY(write_file(file, plan.text));
  if (call.wants_json()) print_json({{"file", repair_utf8(file)}, {"toolchain", or_null(plan.toolchain)}});
  const std::string operands = shell_word(file) + (plan.options.empty() ? "" : ' ' + plan.options);
  print_note(
      fmt::format("Wrote {0}. {1}\n  Try its checks:  tgrun doctor {0}\n  See its prompts: tgrun {2} "
                  "--dry-run\n  Run it:          tgrun {2} --worker NAME\n",
                  shell_word(file), describe_checks(plan), operands));
  print_note(plan.advice + advice_on_changelogs(plan));
  return exit_status::ok;
}

}  // namespace tgrun::cli
