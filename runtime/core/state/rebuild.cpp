#include "runtime/core/state/rebuild.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "runtime/core/graph/reach.hpp"
#include "runtime/core/state/check_groups.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/conflict.hpp"
#include "runtime/core/state/dependants.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/task_reset.hpp"

namespace tgrun {
namespace {

std::vector<TaskIndex> with_all_dependants(const RunState& state, std::vector<TaskIndex> tasks) {
  std::ranges::copy(descendants(state.graph, tasks, [](TaskIndex /*any*/) { return true; }),
                    std::back_inserter(tasks));
  return tasks;
}

/// Takes the state from the old branch to the new one, which has been found sound.
class Rebuilding {
 public:
  Rebuilding(RunState& state, const BranchRebuilt& rebuilt)
      : state_(state), branch_(state.branch), rebuilt_(rebuilt) {}

  void take(const Event& event) {
    for (const TaskIndex task : state_.graph.tasks()) interrupt(state_, task, event.ts);
    const bool has_new_base = branch_.next_base.has_value();
    replace_landings();
    for (const TaskIndex task : state_.graph.tasks()) follow_commits(task);
    for (const std::string& id : losers_) take_off(id);
    order_moving_tasks();
    branch_.is_base_unchecked |= has_new_base && !branch_.moving.empty();
    if (has_new_base) {
      branch_.base_checks_passed = 0;
      branch_.is_base_check_due = !branch_.is_base_unchecked;
    }
    reopen_closing_gate(state_, event.seq);
  }

 private:
  void replace_landings() {
    branch_.former_tips.push_back(branch_.tip());
    const std::vector<Landing> before = std::exchange(branch_.landings, {});
    auto replayed = rebuilt_.replayed.begin();
    for (std::size_t place = 0; place < before.size(); ++place) {
      const Landing& old = before[place];
      if (place < rebuilt_.kept) {
        successors_[old.commit] = branch_.landings.emplace_back(old).commit;
      } else if (replayed != rebuilt_.replayed.end() && replayed->was == old.commit) {
        successors_[old.commit] = replayed->commit;
        branch_.landings.push_back({old.task, replayed->commit, replayed->tree, old.work});
        ++replayed;
      } else if (!old.is_orphan && std::ranges::count(losers_, old.task) == 0) {
        losers_.push_back(old.task);
      }
    }
    if (branch_.next_base) branch_.base = *std::exchange(branch_.next_base, std::nullopt);
    branch_.line.clear();
    branch_.batch.reset();
    branch_.test_edits = {};
    branch_.is_rebuild_due = false;
  }

  [[nodiscard]] std::string successor_of(const std::string& commit) const {
    const auto found = successors_.find(commit);
    return found == successors_.end() ? "" : found->second;
  }

  void follow_commits(TaskIndex task) {
    TaskState& progress = state_.tasks[task];
    const Attempt* current = progress.current();
    if (current != nullptr && !current->landed().empty() && current->status != Attempt::Status::failed)
      proven_.insert(task);
    if (progress.answers_from > rebuilt_.kept)
      progress.answers_from = static_cast<std::uint32_t>(rebuilt_.kept);
    for (Attempt& attempt : progress.attempts) {
      attempt.landings_before = std::min<std::size_t>(attempt.landings_before, rebuilt_.kept);
      if (attempt.landed().empty() && attempt.details->landed_with.empty()) continue;
      AttemptDetails& details = attempt.details.edit();
      details.landed = successor_of(details.landed);
      details.landed_with = successor_of(details.landed_with);
      if (!details.gated_on.empty() && successor_of(details.gated_on) != details.gated_on)
        details.gated_on = branch_.tip();
    }
  }

  /// An attempt that is under way would lack what it was built on, so only landed work is kept.
  void take_off(const std::string& id) {
    const auto task = state_.graph.find(id);
    if (!task || state_.tasks[*task].current() == nullptr) return;
    const auto taken = std::ranges::find(rebuilt_.taken_off, id, &BranchRebuilt::TakenOff::task);
    Attempt& attempt = state_.tasks[*task].attempts.back();
    if (taken == rebuilt_.taken_off.end() || !proven_.contains(*task)) {
      discard_work(state_, *task, "what it had landed does not fit the branch any more, and is gone");
      return;
    }
    attempt.status = Attempt::Status::open;
    attempt.ended_seq = 0;
    attempt.details.edit().landed.clear();
    attempt.details.edit().moved_work = taken->work;
    attempt.forget_landing();
    reset_counts(state_.tasks[*task]);
    if (state_.graph.status(*task) == TaskStatus::done) state_.graph.set_status(*task, TaskStatus::pending);
    branch_.moving.push_back(id);
  }

  /// As they had landed, but none before one that it depends on, which it would wait for without end.
  void order_moving_tasks() {
    std::vector<TaskIndex> left;
    for (const std::string& id : std::exchange(branch_.moving, {})) {
      const auto task = state_.graph.find(id);
      if (task && state_.tasks[*task].is_moving() && std::ranges::count(left, *task) == 0)
        left.push_back(*task);
    }
    while (!left.empty()) {
      const auto above = with_ancestors(state_.graph, {left.front()});
      const auto needed =
          std::find_if(left.begin() + 1, left.end(), [&](TaskIndex other) -> bool { return above[other]; });
      if (needed == left.end()) {
        branch_.moving.push_back(state_.graph.id(left.front()));
        left.erase(left.begin());
      } else {
        std::rotate(left.begin(), needed, needed + 1);
      }
    }
  }

  RunState& state_;
  Branch& branch_;
  const BranchRebuilt& rebuilt_;
  std::map<std::string, std::string> successors_;
  std::vector<std::string> losers_;  ///< The tasks that have lost a landing.
  std::set<TaskIndex> proven_;       ///< Those whose latest attempt had landed.
};

Result<> check_rebuilt(const RebuildOrder& order, const BranchRebuilt& rebuilt) {
  if (rebuilt.kept > order.landings.size() || (rebuilt.kept > 0 && order.base != order.old_base))
    return cannot_go_on("it keeps landings that are not on its base");
  auto replayed = rebuilt.replayed.begin();
  for (std::size_t place = 0; place < order.landings.size(); ++place) {
    const auto& landing = order.landings[place];
    const bool is_replayed =
        place >= rebuilt.kept && replayed != rebuilt.replayed.end() && replayed->was == landing.commit;
    if (is_replayed) ++replayed;
    if ((is_replayed || place < rebuilt.kept) && !landing.is_wanted)
      return cannot_go_on("it holds work that was dropped");
  }
  if (replayed != rebuilt.replayed.end()) return cannot_go_on("it replays what had not landed");
  return {};
}

}  // namespace

void note_drop(RunState& state, TaskIndex task, const TaskDropped& drop) {
  TaskState& progress = state.tasks[task];
  if (state.graph.status(task) == TaskStatus::done) {
    progress.attempts.back().status = Attempt::Status::open;
    progress.attempts.back().ended_seq = 0;
    progress.attempts.back().forget_landing();
  }
  hold_back_dependants(state, task);
  if (!drop.by.empty()) return;
  progress.is_dropped = true;
  state.branch.is_rebuild_due |=
      !std::ranges::all_of(rebuild_order(state).landings, &RebuildOrder::Landed::is_wanted);
}

void note_removal(RunState& state, const std::vector<std::string>& tasks) {
  const std::set<std::string_view> gone(tasks.begin(), tasks.end());
  for (Landing& landing : state.branch.landings) {
    if (gone.contains(landing.task)) landing.is_orphan = state.branch.is_rebuild_due = true;
  }
}

std::vector<Event> drop_events(const RunState& state, TaskIndex task) {
  const auto below = with_all_dependants(state, {task});
  const std::set chosen(below.begin(), below.end());
  const auto order = state.graph.order().value_or(below);
  std::vector<Event> events;
  for (const TaskIndex other : std::views::reverse(order)) {
    // One that is set aside by its own name stays so when this one returns.
    const bool is_named_itself =
        state.is_set_aside(other) && state.tasks[other].cause == state.graph.id(other);
    if (other == task || (chosen.contains(other) && !is_named_itself))
      events.push_back({TaskDropped{other == task ? "" : state.graph.id(task)}, state.graph.id(other)});
  }
  return events;
}

RebuildOrder rebuild_order(const RunState& state) {
  const Branch& branch = state.branch;
  std::vector<TaskIndex> named;
  std::ranges::copy_if(state.graph.tasks(), std::back_inserter(named),
                       [&](TaskIndex task) { return state.tasks[task].is_dropped; });
  std::set<std::string_view> dropped;
  for (const TaskIndex task : with_all_dependants(state, named)) dropped.insert(state.graph.id(task));

  RebuildOrder order{state.plan, branch.base.commit, branch.next_base.value_or(branch.base).commit};
  for (const Landing& landing : branch.landings)
    order.landings.push_back(
        {landing.task, landing.commit, !landing.is_orphan && !dropped.contains(landing.task), landing.work});
  return order;
}

Result<> take_rebuilt_branch(RunState& state, const BranchRebuilt& rebuilt, const Event& event) {
  if (state.status != RunStatus::running || !state.branch.is_rebuild_due)
    return cannot_go_on("nobody has asked for it");
  if (std::ranges::any_of(state.tasks, [](const TaskState& task) { return task.running_step() != nullptr; }))
    return cannot_go_on("a step is running");
  TGRUN_TRY(check_rebuilt(rebuild_order(state), rebuilt));
  Rebuilding(state, rebuilt).take(event);
  return {};
}

bool follows_moving_work(const RunState& state, TaskIndex task) {
  const auto& moving = state.branch.moving;
  const auto own = std::ranges::find(moving, state.graph.id(task));
  if (own == moving.end() || !state.tasks[task].is_moving() || is_resolving(state, task)) return false;
  return std::any_of(moving.begin(), own, [&](const std::string& id) {
    const auto earlier = state.graph.find(id);
    return earlier && state.tasks[*earlier].is_moving() && !state.branch.is_in_line(id) &&
           !has_ended(state.graph.status(*earlier)) && !state.waits_for_answer(*earlier) &&
           share_a_file(state, *earlier, task) && all_above_are_done(state, *earlier);
  });
}

void note_run_start(RunState& state) {
  const auto may_pay = [&](TaskIndex task) { return state.is_open(task) && !state.waits_for_approval(task); };
  if (state.rules < 4 || state.is_for_branch || !state.branch.is_base_check_due ||
      std::ranges::none_of(state.graph.tasks(), may_pay))
    return;
  state.branch.is_base_check_due = false;
  state.branch.is_base_unchecked = true;
}

bool began_on_former_base(const RunState& state, const Attempt& attempt) {
  const StepRecord* start = attempt.last(Role::checkpoint);
  return !state.branch.former_tips.empty() && start != nullptr && attempt.landed().empty() &&
         !state.branch.holds(start->commit);
}

bool is_gate_stuck_on_former_base(const RunState& state, const Attempt& attempt) {
  const auto could_not_start = [](const StepRecord& step) {
    return step.role == Role::gate && step.lost && has_failed_in_service(*step.result);
  };
  return began_on_former_base(state, attempt) &&
         std::ranges::all_of(attempt.steps | std::views::reverse | std::views::take(2), could_not_start);
}

bool is_branch_settled(const RunState& state) {
  const auto is_on_its_way = [&](TaskIndex task) {
    return state.tasks[task].has_ever_landed() && state.graph.status(task) != TaskStatus::done &&
           !state.is_set_aside(task);
  };
  return std::ranges::none_of(state.graph.tasks(), is_on_its_way) &&
         closing_verdict(state).status == RunStatus::done;
}

}  // namespace tgrun
