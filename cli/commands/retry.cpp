#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"
#include "cli/requests.hpp"
#include "cli/steering.hpp"

namespace tgrun::cli {
namespace {

class RetryCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{
               required("TASK", &task_, "A failed, skipped or done task"),
               {"--note", &note_, "Tell this to the task's executor and its reviewer, from now on", "TEXT"},
               {"--from", &from_, "Take this commit of yours as the attempt; it is still gated and reviewed",
                "REF"},
               run_.argument()} +
           session_.arguments() + plan_.caller_arguments();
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
    const Steering retry{.verb = Steering::Verb::retry,
                         .task = task_,
                         .text = note_,
                         .commit = from_,
                         .is_from_model = plan_.is_from_model};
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

const Verb retry_verb{"retry", "Do one task again, and all that depends on it", make_command<RetryCommand>};

}  // namespace tgrun::cli
