#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"
#include "cli/requests.hpp"
#include "cli/run_repository.hpp"
#include "cli/steering.hpp"
#include "runtime/workspace/open_workspace.hpp"

namespace tgrun::cli {
namespace {

class RetryCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{{.names = "TASK",
                      .target = &task_,
                      .help = "A failed, skipped or done task",
                      .required = true},
                     {"--note", &note_, "Add this hint to the task's feedback", "TEXT"},
                     {"--from", &from_,
                      "Take this commit of yours as the attempt; it is still gated and reviewed", "REF"},
                     run_.argument()} +
           session_.arguments() + plan_.pick_arguments() + plan_.model_arguments();
  }

  Result<int> run() override {
    if (plan_.is_from_model && !note_.empty()) TGRUN_TRY(check_is_confined());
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
    TGRUN_TRY(check_unedited(run.state));
    Steering retry{Steering::Verb::retry, task_, note_};
    if (!from_.empty())
      retry.commit = TGRUN_TRY(
          resolve_supplied(TGRUN_TRY(RunRepository::of(run)).repository, from_, run.state.branch.tip()));
    return steer_if_live(run.folder, retry, session_.prints_json());
  }
  [[nodiscard]] Result<> check_is_confined() const {
    const RunState state = TGRUN_TRY(run_.read()).state;
    const TaskSpec& task = state.spec(TGRUN_TRY(state.find_task(task_)));
    if (task.prompt.empty() ||
        (state.has_sandbox && state.plan->sandbox_of(task).mode != SandboxSpec::Mode::off))
      return {};
    return bad_input(
        fmt::format("the worker of task \"{}\" has no sandbox, so it takes no note from a model", task_));
  }

  /// People mend the plan and then retry, and a live run would pay for the old task again.
  [[nodiscard]] Result<> check_unedited(const RunState& state) const {
    const TaskIndex task = TGRUN_TRY(state.find_task(task_));
    const auto loaded = PlanInput{state.origin.plan_file, state.plan->picked}.load(state.origin.directory);
    if (!loaded || !loaded->plan) return {};
    const Plan& plan = *loaded->plan;
    const auto now = std::ranges::find(plan.tasks, task_, &TaskSpec::id);
    if (now == plan.tasks.end() || Contract::of(plan, *now).text() == state.tasks[task].contract.text())
      return {};
    return bad_input(
        fmt::format("task \"{}\" was edited in {}, and a live run keeps the plan that it started with. Retry "
                    "when the run has ended, or now after `tgrun cancel`.",
                    task_, state.origin.plan_file));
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
