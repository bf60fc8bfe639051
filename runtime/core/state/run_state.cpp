#include "runtime/core/state/run_state.hpp"

#include <fmt/format.h>

#include "runtime/base/text/suggestion.hpp"
#include "runtime/core/state/verified.hpp"

namespace tgrun {

const Attempt* TaskState::current() const {
  return attempts.empty() || attempts.back().status == Attempt::Status::discarded ? nullptr
                                                                                  : &attempts.back();
}

const Attempt* TaskState::open_attempt() const {
  return !attempts.empty() && attempts.back().status == Attempt::Status::open ? &attempts.back() : nullptr;
}

const StepRecord* TaskState::running_step() const {
  if (attempts.empty()) return nullptr;
  for (const StepRecord& step : std::views::reverse(attempts.back().steps)) {
    if (!step.ended) return &step;
    if (step.role != Role::reviewer) break;
  }
  return nullptr;
}

const StepRecord* TaskState::running_step(DispatchId dispatch) const {
  if (attempts.empty()) return nullptr;
  const auto steps = std::views::reverse(attempts.back().steps);
  const auto step = std::ranges::find(steps, dispatch, &StepRecord::dispatch);
  return step == steps.end() || step->ended ? nullptr : &*step;
}

bool TaskState::is_mending() const {
  for (const Attempt& attempt : std::views::reverse(attempts)) {
    if (attempt.status == Attempt::Status::discarded) break;
    if (attempt.is_sent_back) return true;
  }
  return false;
}

bool TaskState::is_moving() const {
  for (const Attempt& attempt : std::views::reverse(attempts)) {
    if (attempt.status == Attempt::Status::discarded || !attempt.landed().empty()) break;
    if (!attempt.details->moved_work.empty()) return true;
  }
  return false;
}

bool TaskState::has_ever_landed() const {
  return std::ranges::any_of(attempts,
                             [](const Attempt& attempt) { return !attempt.details->gated_on.empty(); });
}

std::uint32_t TaskState::turn() const {
  const auto took_a_turn = [](const Attempt& attempt) {
    return attempt.status != Attempt::Status::open && attempt.has_begun_work() && attempt.question().empty();
  };
  return 1 + static_cast<std::uint32_t>(std::ranges::count_if(attempts, took_a_turn));
}

std::string_view TaskState::open_question() const {
  return std::holds_alternative<ForAnswer>(*wait) ? attempts.back().question() : std::string_view();
}

bool RunState::all_done() const {
  const auto is_settled = [this](TaskIndex task) {
    return graph.status(task) == TaskStatus::done || spec(task).is_unlisted();
  };
  return !tasks.empty() && std::ranges::all_of(graph.tasks(), is_settled);
}

bool RunState::verified(TaskIndex task) const {
  return graph.status(task) == TaskStatus::done && tasks[task].attempts.back().is_verified &&
         why_unverified(*this, task).empty();
}

bool RunState::base_is_cleared() const {
  return (work_has_started && !branch.is_base_unchecked) || branch.allow_red_base ||
         branch.base_checks_passed >= plan->base_checks().size();
}

bool RunState::is_dropped(TaskIndex task) const {
  const auto named = is_set_aside(task) ? graph.find(tasks[task].cause) : std::nullopt;
  return named && tasks[*named].is_dropped;
}

std::string RunState::commit_of(TaskIndex task) const {
  if (graph.status(task) != TaskStatus::done) return {};
  const Attempt& attempt = tasks[task].attempts.back();
  return attempt.details->landed_with.empty() ? attempt.landed() : attempt.details->landed_with;
}

bool RunState::still_counts(const Landing& landing) const {
  const auto task = graph.find(landing.task);
  return task && commit_of(*task) == landing.commit;
}

const ProviderWait* RunState::wait_of(std::string_view worker) const {
  const auto found = waits.find(worker);
  return found == waits.end() ? nullptr : &found->second;
}

const ProviderWait* RunState::provider_awaited_by(TaskIndex task) const {
  const auto* provider = waiting<ForProvider>(task);
  return provider == nullptr ? nullptr : wait_of(provider->worker);
}

std::vector<Check> RunState::flaky_checks_of(TaskIndex task) const {
  if (flaky_checks.empty()) return {};
  auto checks = plan->gate_of(spec(task));
  std::erase_if(checks, [&](const Check& check) { return !flaky_checks.contains(check.run); });
  return checks;
}

Spend RunState::spend() const {
  Spend total = spent_on_removed_tasks;
  if (planning) total.add_planning(planning->usage);
  for (const TaskState& task : tasks) total.add(task.attempts);
  return total;
}

Result<TaskIndex> RunState::find_task(std::string_view task) const {
  if (const auto found = graph.find(task)) return *found;
  return bad_input(fmt::format("{} has no task \"{}\".{}", id.empty() ? "the plan" : "run " + id, task,
                               did_you_mean(task, plan->tasks | std::views::transform(&TaskSpec::id))));
}

}  // namespace tgrun
