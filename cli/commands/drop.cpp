#include <string>
#include <vector>

#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/requests.hpp"
#include "cli/run_choice.hpp"
#include "cli/steering.hpp"

namespace tgrun::cli {

Result<int> drop_command(Invocation& call) {
  std::vector<std::string> tasks;
  RunChoice choice;
  PlanInput input;
  EngineSession session;
  const Arguments own{
      required("TASK", &tasks, "The tasks whose work you do not want; `retry` brings one back"),
      choice.argument()};
  TGRUN_TRY(call.parse(own + session.arguments() + input.caller_arguments()));

  const auto [folder, state] = TGRUN_TRY(choice.read());
  if (state.status == RunStatus::running) TGRUN_TRY(session.check_nothing_is_set(input.picked));
  for (; !tasks.empty(); tasks.erase(tasks.begin())) {
    const Steering drop{
        .verb = Steering::Verb::drop, .task = tasks.front(), .is_from_model = input.is_from_model};
    if (!TGRUN_TRY(steer_if_live(folder, drop, session.prints_json()))) break;
  }
  if (tasks.empty()) return exit_status::ok;
  RunRequest request = TGRUN_TRY(request_to_resume(choice, input));
  request.drop = tasks;
  return session.drive(std::move(request));
}

}  // namespace tgrun::cli
