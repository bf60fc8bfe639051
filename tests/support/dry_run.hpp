#pragma once

#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/opening.hpp"
#include "runtime/core/state/order_for.hpp"
#include "runtime/core/state/steer.hpp"
#include "runtime/machine/process/worker_limit.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::testing {

inline const StepResult green;
inline const StepResult red{.exit = {.code = 1}, .output = "it broke"};
inline const StepResult passed{.verdict = Verdict{Outcome::pass, "seen"}};
inline const StepResult refused{.output = "Look at line 3.", .verdict = Verdict{Outcome::fail, "no tests"}};

inline StepResult made(const std::string& commit) {
  return {.output = commit, .commit = commit, .tree = commit};
}

/// The worker limit of an engine with one run.
struct SoleShare {
  static constexpr std::size_t workers = 100;

  WorkerLimit limit{workers};
  WorkerLimit::Share share{limit, [] {}};
};

/// A run with no actors and no processes: the test says how each step ends.
class DryRun {
 public:
  explicit DryRun(std::string_view plan, Isolation isolation = Isolation::shared) {
    auto isolated = std::make_shared<Plan>(*plan_of(plan));
    isolated->isolation = isolation;
    must(record({RunCreated{.run = "r"}}));
    must(record_opening(recorder_, {.plan = isolated}));
  }

  void resume(std::string_view plan, std::vector<std::string> retry = {}) {
    must(record_opening(recorder_, {.plan = plan_of(plan), .retry = std::move(retry)}));
  }

  [[nodiscard]] const RunState& state() const { return recorder_.state(); }
  [[nodiscard]] TaskIndex index(std::string_view id) const { return must(state().find_task(id)); }
  [[nodiscard]] const TaskState& task(std::string_view id) const { return state().tasks[index(id)]; }
  [[nodiscard]] std::string_view status(std::string_view id) const {
    return name_of(state().graph.status(index(id)));
  }
  [[nodiscard]] std::vector<Event> take_events() { return recorder_.take_unwritten(); }
  [[nodiscard]] Result<> record(Event event) { return recorder_.record(std::move(event)); }

  void let_pass(Duration time) { *now_ += time; }

  /// The refusal, or "taken".
  std::string steer(const Steering& steering) {
    const auto allowed = check_steering(state(), steering);
    if (allowed) must(record_steering(recorder_, steering, false));
    return allowed ? "taken" : allowed.error().message;
  }

  /// Goes on to the task's next step and gives its role, or to its end and gives its status.
  std::string_view advance(std::string_view id) {
    while (task(id).running_step() == nullptr) {
      if (status(id) == "done" || status(id) == "failed" || state().waits_for_approval(index(id)) ||
          state().waits_for_answer(index(id)))
        return status(id);
      must(recorder_.record(next_events(state(), index(id), *now_)));
    }
    return name_of(task(id).running_step()->role);
  }

  /// Ends the task's next steps with these results, and gives what follows them.
  std::string_view play(const std::string& id, const std::vector<StepResult>& results) {
    for (const StepResult& result : results) {
      const StepRecord& step = running(id);
      must(record({StepFinished{step.role, step.dispatch, result}, id, task(id).attempts.back().number}));
    }
    return advance(id);
  }

  std::string_view lose(const std::string& id) {
    const StepRecord& step = running(id);
    must(
        record({StepLost{step.role, step.dispatch, {.cause = "gone"}}, id, task(id).attempts.back().number}));
    return advance(id);
  }

 private:
  const StepRecord& running(const std::string& id) {
    advance(id);
    const StepRecord* step = task(id).running_step();
    if (step == nullptr) throw std::runtime_error(id + " has no step left");
    return *step;
  }

  std::shared_ptr<Timestamp> now_ = std::make_shared<Timestamp>();
  Recorder recorder_{{}, [now = now_] { return *now; }};
};

}  // namespace tgrun::testing
