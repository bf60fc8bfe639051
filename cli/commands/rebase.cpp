#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/requests.hpp"
#include "cli/run_choice.hpp"
#include "runtime/core/state/overview.hpp"

namespace tgrun::cli {

Result<int> rebase_command(Invocation& call) {
  std::string ref;
  RunChoice choice;
  PlanInput input;
  EngineSession session;
  const Arguments own{{"REF", &ref, "A branch or a commit (default: the branch that the run began on)"},
                      choice.argument()};
  TGRUN_TRY(call.parse(own + session.arguments() + input.caller_arguments()));

  if (const RunState state = TGRUN_TRY(choice.read()).state; state.status == RunStatus::running) {
    return cannot_go_on(fmt::format("run {} is live. Rebase it when it has ended, or after `{}`.", state.id,
                                    command_for("cancel", {}, state.id)));
  }
  RunRequest request = TGRUN_TRY(request_to_resume(choice, input));
  request.rebase = ref;
  return session.drive(std::move(request));
}

}  // namespace tgrun::cli
