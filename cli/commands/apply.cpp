#include "cli/applying.hpp"
#include "cli/commands/commands.hpp"
#include "cli/run_choice.hpp"

namespace tgrun::cli {

Result<int> apply_command(Invocation& call) {
  std::string branch;
  ApplyOptions options;
  RunChoice choice;
  TGRUN_TRY(call.parse(
      {{"TASK", &options.tasks, "Take just these tasks and what they need (default: all that has landed)"},
       {"--branch", &branch, "Make this branch of one commit a task, or move it forward to them", "NAME"},
       {"--allow-red", &options.allow_red, "Take the work even if a check is red on it"},
       choice.argument(),
       call.json_flag()}));
  return apply_run(TGRUN_TRY(choice.read()).state, branch, options, call.wants_json());
}

}  // namespace tgrun::cli
