#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"
#include "cli/quickstart.hpp"
#include "cli/requests.hpp"

namespace tgrun::cli {

Result<int> run_command(Invocation& call) {
  PlanInput input;
  EngineSession session;
  std::string base;
  bool fresh = false;
  bool dry_run = false;
  const Arguments own{
      input.file_argument(),
      input.set_argument(),
      {"--fresh", &fresh, "Start a new run even if the last is unfinished"},
      {"--dry-run", &dry_run, "Print the order and the prompts, and start nothing"},
      {"--base", &base, "Start from this commit, and not from your files as they are", "REF"}};
  TGRUN_TRY(call.parse(own + session.arguments() + input.caller_arguments()));

  if (is_quickstart_without_repository(input.file)) input.file = TGRUN_TRY(make_quickstart());
  RunRequest request = TGRUN_TRY(request_to_run(input));
  request.fresh = fresh;
  request.base = base;
  return dry_run ? session.dry_run(std::move(request)) : session.drive(std::move(request));
}

}  // namespace tgrun::cli
