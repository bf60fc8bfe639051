#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"
#include "cli/requests.hpp"

namespace tgrun::cli {
namespace {

class RunCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{
               plan_.file_argument(),
               {"--fresh", &fresh_, "Start a new run even if the last is unfinished"},
               {"--dry-run", &dry_run_, "Print the order and the prompts, and start nothing"},
               {"--base", &base_, "Start from this commit, and not from your files as they are", "REF"}} +
           session_.arguments() + plan_.caller_arguments();
  }

  Result<int> run() override {
    RunRequest request = TGRUN_TRY(request_to_run(plan_));
    request.fresh = fresh_;
    request.base = base_;
    return dry_run_ ? session_.dry_run(std::move(request)) : session_.drive(std::move(request));
  }

 private:
  PlanInput plan_;
  EngineSession session_;
  std::string base_;
  bool fresh_ = false;
  bool dry_run_ = false;
};

}  // namespace

const Verb run_verb{"run", "Run a plan, or go on with its unfinished run (also: tgrun PLAN)",
                    make_command<RunCommand>};

}  // namespace tgrun::cli
