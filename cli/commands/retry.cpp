#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"
#include "cli/requests.hpp"
#include "cli/run_repository.hpp"
#include "cli/steering.hpp"
#include "runtime/machine/workspace/open_workspace.hpp"

namespace tgrun::cli {
namespace {

class RetryCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{
               {.names = "TASK",
                .target = &task_,
                .help = "A failed, skipped or done task",
                .required = true},
               {"--note", &note_, "Tell this to the task's executor and its reviewer, from now on", "TEXT"},
               {"--from", &from_, "Take this commit of yours as the attempt; it is still gated and reviewed",
                "REF"},
               run_.argument()} +
           session_.arguments() + plan_.pick_arguments() + plan_.model_arguments();
  }

  Result<int> run() override {
    if (plan_.is_from_model && !note_.empty())
      TGRUN_TRY(check_is_confined(TGRUN_TRY(run_.read()).state, task_, "note"));
    if (TGRUN_TRY(retry_if_live())) return exit_status::ok;
    RunRequest request = TGRUN_TRY(request_to_resume(run_, plan_));
    request.retry = {task_};
    request.note = note_;
    request.from = from_;
    return session_.drive(std::move(request));
  }

 private:
  [[nodiscard]] Result<bool> retry_if_live() const {
    const ChosenRun run = TGRUN_TRY(run_.read());
    if (run.state.status != RunStatus::running) return false;
    TGRUN_TRY(session_.check_nothing_is_set(plan_.picked));
    TGRUN_TRY(check_is_unedited(run.state, task_));
    Steering retry{
        .verb = Steering::Verb::retry, .task = task_, .text = note_, .is_from_model = plan_.is_from_model};
    if (!from_.empty())
      retry.commit = TGRUN_TRY(
          resolve_supplied(TGRUN_TRY(RunRepository::of(run)).repository, from_, run.state.branch.tip()));
    return steer_if_live(run.folder, retry, session_.prints_json());
  }

  std::string task_;
  std::string note_;
  std::string from_;
  RunChoice run_;
  PlanInput plan_;
  EngineSession session_;
};

}  // namespace

std::unique_ptr<Command> retry_command() {
  return std::make_unique<RetryCommand>();
}

}  // namespace tgrun::cli
