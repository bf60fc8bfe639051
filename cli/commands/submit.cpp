#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/requests.hpp"
#include "cli/steering.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

class SubmitCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{
               required("TASK", &task_, "A task that you have done in the working directory"),
               required("--report", &report_, "What you did, for its reviewer and its dependants", "TEXT"),
               {"--plan", &plan_.file, "Start or continue the run of this plan, in place of --run", "PLAN"},
               run_.argument()} +
           session_.arguments() + plan_.caller_arguments();
  }

  Result<int> run() override {
    if (plan_.file.empty()) {
      const auto [folder, state] = TGRUN_TRY(run_.read());
      if (state.status == RunStatus::running) TGRUN_TRY(session_.check_nothing_is_set(plan_.picked));
      if (TGRUN_TRY(steer_if_live(folder, {Steering::Verb::submit, task_, report_}, session_.prints_json())))
        return exit_status::ok;
    } else if (run_.is_named()) {
      return bad_input("submit takes either --plan or --run");
    }
    RunRequest request =
        TGRUN_TRY(plan_.file.empty() ? request_to_resume(run_, plan_) : request_to_run(plan_));
    request.submission = {task_, repair_utf8(report_)};
    TGRUN_TRY(session_.foresee(request));  // So that a refusal leaves no run behind.
    std::optional<int> own_status;
    const int status = TGRUN_TRY(session_.drive(std::move(request), [&](const ChosenRun& run) -> Result<> {
      const TaskStatus ended = run.state.graph.status(TGRUN_TRY(run.state.find_task(task_)));
      if (has_ended(ended)) own_status = ended == TaskStatus::done ? exit_status::ok : exit_status::not_done;
      return {};
    }));
    return own_status.value_or(status);
  }

 private:
  std::string task_;
  std::string report_;
  RunChoice run_;
  PlanInput plan_;
  EngineSession session_;
};

}  // namespace

const Verb submit_verb{"submit", "Hand a task that you did yourself to its gate and its reviewer",
                       make_command<SubmitCommand>};

}  // namespace tgrun::cli
