#include "runtime/core/state/order_for.hpp"

#include "runtime/core/graph/reach.hpp"
#include "runtime/core/state/batch.hpp"
#include "runtime/core/state/budget.hpp"
#include "runtime/core/state/check_groups.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/conflict.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/history.hpp"
#include "runtime/core/state/old_tests.hpp"
#include "runtime/core/state/probes.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/verified.hpp"

namespace tgrun {
namespace {

/// Makes the order for the step that a task is running.
class OrderMaker {
 public:
  OrderMaker(const RunState& state, TaskIndex task, std::uint32_t slot)
      : state_(state),
        task_(task),
        slot_(slot),
        progress_(state.tasks[task]),
        attempt_(progress_.attempts.back()),
        step_(attempt_.steps.back()),
        history_(history_of(state, task)) {}

  [[nodiscard]] TaskOrder order() const {
    switch (step_.role) {
      case Role::checkpoint:
        return CheckpointOrder{dispatch(), work_to_carry(progress_), attempt_.is_supplied, red_tests(),
                               state_.branch.former_tips};
      case Role::executor: return for_executor();
      case Role::base_check:
      case Role::red_check:
      case Role::gate:
      case Role::probe:
      case Role::closing_gate:
      case Role::landing_gate: return for_gate();
      case Role::survey:
        return SurveyOrder{dispatch(), starting_tree(state_, task_),
                           attempt_.has_red_tests() ? conflicts() : std::vector<std::string>(),
                           tree_with_unedited_tests(state_, task_), unsurveyed_resolution(state_, task_)};
      case Role::reviewer: return for_reviewer();
      case Role::merge:
        return MergeOrder{dispatch(), attempt_.work_to_land(),  attempt_.base(),
                          proof(),    attempt_.has_red_tests(), state_.branch.former_tips};
      case Role::land: return LandOrder{dispatch()};
    }
    std::unreachable();
  }

 private:
  [[nodiscard]] Dispatch dispatch() const {
    const TaskSpec& spec = state_.spec(task_);
    return {.plan = state_.plan,
            .task = task_,
            .attempt = attempt_.number,
            .role = step_.role,
            .id = step_.dispatch,
            .slot = slot_,
            .has_sandbox = state_.has_sandbox,
            .timeout = step_.worker.empty() ? spec.timeout : spec.timeout.value_or(default_step_timeout),
            .feedback = feedback_of(history_),
            .commit = step_.commit,
            .artifact_tasks = artifact_tasks(),
            .bound_to = bound_to(state_, task_),
            .starting_tree = is_check(step_.role) ? starting_tree(state_, task_) : "",
            .unchecked_base = step_.role == Role::closing_gate && state_.branch.is_base_check_due
                                  ? state_.branch.base.commit
                                  : "",
            .earlier_advice = earlier_advice()};
  }

  [[nodiscard]] std::string earlier_advice() const {
    if (step_.role != Role::gate || progress_.attempts.size() < 2) return {};
    const auto& culprits = progress_.attempts[progress_.attempts.size() - 2].details->culprits;
    return culprits.empty() ? "" : culprits.front().result->advice;
  }

  [[nodiscard]] std::vector<std::string> artifact_tasks() const {
    if (step_.commit.empty() || !has_process(step_.role) || step_.role == Role::base_check) return {};
    std::vector gated{task_};
    if (step_.role == Role::landing_gate)
      std::ranges::copy(members_and_neighbours(state_), std::back_inserter(gated));
    std::ranges::copy(bound_to(state_, task_), std::back_inserter(gated));
    auto tasks = artifact_tasks_for(state_, gated);
    if (step_.role == Role::red_check || step_.role == Role::executor ||
        (step_.role == Role::probe && step_.commit == attempt_.base()))
      std::erase(tasks, state_.graph.id(task_));
    return tasks;
  }

  [[nodiscard]] WorkerChoice worker() const {
    const auto earlier = attempt_.steps | std::views::reverse | std::views::drop(1);
    const auto before = std::ranges::find(earlier, step_.seat, &StepRecord::seat);
    const bool is_repeat = before != earlier.end() && before->lost;
    return {step_.worker, allowance(state_, task_, step_.worker), is_repeat,
            is_repeat && before->worker != step_.worker, step_.seat};
  }

  [[nodiscard]] std::vector<std::string> red_tests() const {
    std::vector<std::string> commits;
    for (const TaskIndex other : red_tests_of(state_, task_)) {
      if (state_.commit_of(other).empty()) commits.push_back(state_.tasks[other].attempts.back().work());
    }
    return commits;
  }

  [[nodiscard]] std::vector<std::string> conflicts() const {
    std::vector<std::string> paths;
    for (const Attempt& any : progress_.attempts) {
      if (const StepRecord* start = any.last(Role::checkpoint))
        std::ranges::copy(start->result->conflicts, std::back_inserter(paths));
    }
    return paths;
  }

  [[nodiscard]] std::string proof() const {
    if (!flaw_in_proof(state_, task_).empty()) return "unverified";
    return state_.spec(task_).require_review ? "PASS" : "gate green, no review";
  }

  [[nodiscard]] ExecutorOrder for_executor() const {
    ExecutorOrder order{.dispatch = dispatch(),
                        .worker = worker(),
                        .history = history_,
                        .base = starting_tree(state_, task_),
                        .conflicts = conflicts(),
                        .has_red_tests = attempt_.has_red_tests()};
    if (!step_.worker.empty()) order.neighbours = neighbours_of(state_, task_);
    std::erase_if(order.neighbours, [&](const Neighbour& other) {
      return std::ranges::count(order.dispatch.bound_to, other.task) > 0;
    });
    order.gives_list = gives_list(state_, task_) && !progress_.is_mending();
    order.keeps_work = attempt_.keeps_work();
    if (attempt_.is_supplied)
      order.supplied =
          step_.commit.empty() ? *progress_.supplied : "A person supplied this work as a commit.\n";
    return order;
  }

  [[nodiscard]] GateOrder for_gate() const {
    auto closing = at_closing_gate(state_, task_);
    Standing standing = closing ? std::move(*closing) : standing_of(state_, task_);
    GateOrder order{.dispatch = dispatch(), .position = standing.position};
    order.dispatch.old_tests = old_tests_for(state_, task_);
    for (auto& [owner, check] : standing.checks)
      order.checks.push_back({std::move(check), state_.graph.find(owner)});
    return order;
  }

  [[nodiscard]] ReviewOrder for_reviewer() const {
    ReviewOrder order{dispatch(), worker(), history_, starting_tree(state_, task_)};
    if (step_.weighs_doubt) {
      order.doubt = standing_of(state_, task_).doubt;
      order.doubts_output = output_behind_doubt(state_, task_);
    }
    for (const StepRecord* check : attempt_.gate())
      order.gate.push_back({*check->check, check->result->output});
    for (const StepRecord& earlier : attempt_.steps) {
      if (earlier.role == Role::executor) order.executions.push_back(earlier.dispatch);
    }
    return order;
  }

  const RunState& state_;
  TaskIndex task_;
  std::uint32_t slot_;
  const TaskState& progress_;
  const Attempt& attempt_;
  const StepRecord& step_;
  History history_;
};

}  // namespace

TaskOrder order_for(const RunState& state, TaskIndex task, std::uint32_t slot) {
  return OrderMaker(state, task, slot).order();
}

std::vector<Neighbour> neighbours_of(const RunState& state, TaskIndex task) {
  // Only near its own position in the plan, or a large one would cost quadratic time.
  constexpr std::size_t reach = 100;
  constexpr std::size_t most = 12;
  const std::size_t own = std::to_underlying(task);
  const auto dependencies = state.graph.dependencies(task);
  std::vector<Neighbour> at_work;
  std::vector<Neighbour> others;
  for (std::size_t distance = 1; distance <= reach && at_work.size() < most; ++distance) {
    for (const std::size_t position : {own - distance, own + distance}) {
      if (position >= state.tasks.size()) continue;  // Also if it has wrapped around.
      const auto other = static_cast<TaskIndex>(position);
      const TaskStatus status = state.graph.status(other);
      if (state.spec(other).is_fan_out()) continue;
      if (is_active(status)) {
        at_work.push_back({other, status});
      } else if (others.size() < most && !is_given_up(status) &&
                 std::ranges::count(dependencies, other) == 0) {
        others.push_back({other, status});
      }
    }
  }
  at_work.insert(at_work.end(), others.begin(), others.end());
  at_work.resize(std::min(at_work.size(), most));
  std::ranges::sort(at_work, {}, &Neighbour::task);
  return at_work;
}

std::vector<std::string> artifact_tasks_for(const RunState& state, const std::vector<TaskIndex>& tasks) {
  auto wanted = with_ancestors(state.graph, tasks);
  std::vector<std::string> ids;
  const auto take = [&](TaskIndex task) {
    if (wanted[task] && !state.spec(task).options->artifacts.empty()) ids.push_back(state.graph.id(task));
    wanted[task] = false;
  };
  if (!tasks.empty()) take(tasks.front());
  for (const auto* commits : {&state.branch.line, &state.branch.landings}) {
    for (const Landing& landing : std::views::reverse(*commits)) {
      if (const auto task = state.graph.find(landing.task)) take(*task);
    }
  }
  return ids;
}

}  // namespace tgrun
