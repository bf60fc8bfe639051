#include "cli/quickstart.hpp"

#include <utility>

#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"
#include "cli/requests.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/core/state/overview.hpp"

namespace tgrun::cli {

Result<int> quickstart_command(Invocation& call) {
  EngineSession session;
  Arguments arguments = session.arguments();
  std::erase_if(arguments,
                [](const Argument& one) { return one.names != "--dash" && one.names != "--json"; });
  TGRUN_TRY(call.parse(arguments));

  const PlanInput input{.file = TGRUN_TRY(make_quickstart())};
  RunRequest request = TGRUN_TRY(request_to_run(input));
  return session.drive(std::move(request), [](const ChosenRun& run) -> Result<> {
    if (run.state.status == RunStatus::done)
      print_note(fmt::format("\nHow the cheat was caught: {}\nFor a repository of your own: tgrun init\n",
                             command_for("show", "median", run.state.id)));
    return {};
  });
}

}  // namespace tgrun::cli
