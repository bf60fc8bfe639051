#include "runtime/core/state/closing_gate.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/old_tests.hpp"
#include "runtime/core/state/probes.hpp"

namespace tgrun {
namespace {

bool writes(const RunState& state, TaskIndex task) {
  return !state.plan->role_of(state.spec(task)).can.read_only() && !state.spec(task).is_fan_out();
}

/// What a callback does in a shared folder is the embedding program's own business.
bool is_agents(const RunState& state, TaskIndex task) {
  const TaskSpec& spec = state.spec(task);
  return state.rules > 1 && !spec.prompt.empty() && !spec.is_fan_out() &&
         (state.has_branch() ||
          (writes(state, task) && !state.plan->is_callback(state.plan->worker_of(spec, 1))));
}

/// A task's checks were green on its own landing, unless its gate wants them red. One may have been added
/// since.
std::uint64_t last_green(const RunState& state, TaskIndex task, GroupKey group) {
  const std::uint64_t known = state.closing.last_green(group);
  if (known >= state.closing.changed_at || !state.spec(task).options->red_until.empty()) return known;
  const std::uint64_t own = state.branch.version_of(state.commit_of(task));
  return own > state.closing.rebuilt_up_to ? std::max(known, own) : known;
}

/// Its trees are the versions. A shared folder has no earlier one to go back to.
Search search_for(const RunState& state, TaskIndex task, GroupKey group) {
  const auto found = state.closing.searches.find(group);
  if (found != state.closing.searches.end()) return found->second;
  const std::uint64_t green = last_green(state, task, group);
  if (const auto control = state.closing.controls.find(group); control != state.closing.controls.end())
    return {std::max(green, control->second.version), state.closing.changed_at};
  return {state.has_branch() && green > 0 ? std::optional(green) : std::nullopt, state.closing.changed_at};
}

std::string commit_at(const RunState& state, GroupKey group, std::uint64_t version) {
  if (!state.has_branch()) return {};
  if (const auto control = state.closing.controls.find(group);
      control != state.closing.controls.end() && control->second.version == version)
    return control->second.commit;
  return version == state.closing.changed_at ? state.branch.tip()
                                             : state.branch.landings.at(version - 1).commit;
}

/// A command would only do the same again, and may have effects that nobody wants twice.
bool may_mend(const RunState& state, TaskIndex task) {
  return state.graph.status(task) == TaskStatus::done && !state.spec(task).prompt.empty() &&
         writes(state, task) && !state.tasks[task].is_left_out;
}

}  // namespace

std::vector<CheckGroup> unproven_groups(const RunState& state, TaskIndex task) {
  if (!state.closing.is_due || state.graph.status(task) != TaskStatus::done) return {};
  if (state.has_branch() && state.commit_of(task).empty()) return {};  // Red tests that have not landed.
  auto groups = lasting_groups(state, task);
  std::erase_if(groups, [&](const CheckGroup& group) {
    return last_green(state, task, group.key) >= state.closing.changed_at;
  });
  return groups;
}

std::optional<Standing> at_closing_gate(const RunState& state, TaskIndex task) {
  for (CheckGroup& group : unproven_groups(state, task)) {
    const Search search = search_for(state, task, group.key);
    if (const auto version = search.next_tree()) {
      return Standing{Role::closing_gate, commit_at(state, group.key, *version),
                      owned_by({}, std::move(group.checks)), search.next_check()};
    }
  }
  return at_old_tests(state, task);
}

std::optional<Breach> breach_of(const RunState& state, TaskIndex task) {
  if (state.closing.searches.empty()) return std::nullopt;
  for (const CheckGroup& group : unproven_groups(state, task)) {
    const auto found = state.closing.searches.find(group.key);
    if (found == state.closing.searches.end() || found->second.red() == nullptr) continue;
    const Search& search = found->second;
    const auto since = search.first_red_tree();
    const StepResult& red = *search.red()->result;
    return Breach{search.red(), since ? state.branch.landings.at(*since - 1).task : "",
                  search.is_red_throughout(),
                  search.is_red_throughout() && search.first_red().commit == state.branch.base.commit,
                  (has_failed_in_setup(red) || has_failed_in_service(red) || red.is_beyond_work) &&
                      since.value_or(1) <= state.closing.rebuilt_up_to};
  }
  return std::nullopt;
}

std::optional<Breach> breach_of_done_task(const RunState& state, TaskIndex task) {
  const auto breach = state.graph.status(task) == TaskStatus::done ? breach_of(state, task) : std::nullopt;
  return breach && !breach->check->lost ? breach : std::nullopt;
}

std::string describe_breach(const Breach& breach) {
  if (breach.check->lost)
    return fmt::format("{} could not run on the last tree: {}", name_check(*breach.check),
                       breach.check->result->failure);
  if (const StepResult& result = *breach.check->result; breach.cannot_start_since_rebuild)
    return "on the last tree, " + (result.is_beyond_work ? describe_failure(*breach.check)
                                                         : with_advice(result.failure, result.advice));
  if (breach.is_red_where_it_passed)
    return fmt::format("on the last tree, {}; it is {}, so no landing is the cause",
                       describe_failure(*breach.check),
                       breach.is_red_on_base ? "red on the base too" : "now red also where it passed before");
  return fmt::format("on the last tree, {}{}", describe_failure(*breach.check),
                     breach.by.empty() ? "" : "; it has been red since " + breach.by + " landed");
}

std::vector<TaskIndex> tasks_broken_by(const RunState& state, TaskIndex task) {
  std::vector<TaskIndex> broken;
  if (!may_mend(state, task)) return broken;
  // It has passed those that it is bound to, so to send it back for them again might never end.
  const auto bound = bound_to(state, task);
  std::ranges::copy_if(state.graph.tasks(), std::back_inserter(broken), [&](TaskIndex other) {
    return other != task && breach_of(state, other).value_or(Breach()).by == state.graph.id(task) &&
           std::ranges::count(bound, other) == 0;
  });
  if (broken.empty() && breach_of(state, task).value_or(Breach()).by == state.graph.id(task)) return {task};
  return broken;
}

std::optional<Event> next_send_back(const RunState& state) {
  for (const TaskIndex task : state.graph.tasks()) {
    const auto breach = breach_of(state, task);
    const auto breaker = breach ? state.graph.find(breach->by) : std::nullopt;
    if (!breach || !breaker || breach->cannot_start_since_rebuild) continue;
    const auto broken = tasks_broken_by(state, *breaker);
    if (broken.empty() || broken.front() != task) continue;
    TaskSentBack sent{.cause = fmt::format("its landing broke {} of task {}", name_check(*breach->check),
                                           state.graph.id(task))};
    if (task == breaker)
      sent.cause = name_check(*breach->check) +
                   " is red now that a rebase or a drop has changed what lies beneath its work";
    for (const TaskIndex other : broken) sent.broke.push_back(state.graph.id(other));
    if (broken.size() > 1) sent.cause += fmt::format(", and checks of {} more", broken.size() - 1);
    return Event{std::move(sent), breach->by, state.tasks[*breaker].attempts.back().number};
  }
  return std::nullopt;
}

RunEnded closing_verdict(const RunState& state) {
  if (state.branch.is_rebuild_due) return {RunStatus::interrupted, "its branch has yet to be made again"};
  RunEnded verdict{RunStatus::done};
  if (!state.closing.is_due) return verdict;
  for (const TaskIndex task : state.graph.tasks()) {
    if (at_closing_gate(state, task)) return {RunStatus::interrupted, "the closing gate has not finished"};
    if (verdict.status == RunStatus::done && breach_of(state, task))
      verdict = {RunStatus::failed,
                 fmt::format("a check of task {} is red on the last tree", state.graph.id(task))};
  }
  return verdict;
}

void note_closing_check(RunState& state, TaskIndex task, const StepRecord& step) {
  for (const CheckGroup& group : unproven_groups(state, task)) {
    Search search = search_for(state, task, group.key);
    const auto version = search.next_tree();
    if (!version) continue;
    if (step.lost) {
      search.give_up(step);
    } else if (search.note(step, group.checks.size(), state.flaky_checks)) {
      state.closing.note_green(group.key, *version);
    }
    state.closing.searches.insert_or_assign(group.key, std::move(search));
    return;
  }
  note_old_tests_check(state, task, step);
}

void note_executor_end(RunState& state, TaskIndex task, std::uint64_t seq) {
  state.closing.is_due |= is_agents(state, task);
  if (!state.has_branch() && writes(state, task)) state.closing.note_change(seq);
}

void note_landing(RunState& state, TaskIndex task) {
  const Attempt& attempt = state.tasks[task].attempts.back();
  const std::uint64_t version = state.branch.landings.size();
  const std::string& tree = attempt.last(Role::merge)->result->tree;
  if (std::exchange(state.closing.tree, tree) != tree) state.closing.note_change(version);
  note_edited_tests(state, task);

  for (const TaskIndex tests : red_tests_of(state, task)) {
    std::string& commit = state.tasks[tests].attempts.back().details.edit().landed_with;
    if (commit.empty()) commit = attempt.landed();
  }
  if (tree != attempt.last(Role::executor)->result->tree) return;
  for (const StepRecord* check : attempt.gate()) note_baseline(state, task, *check, attempt.landed());
}

void reopen_closing_gate(RunState& state, std::uint64_t seq) {
  const Branch& branch = state.branch;
  Closing& closing = state.closing;
  closing.is_due = true;
  closing.rebuilt_up_to = branch.landings.size();
  closing.note_change(branch.landings.size());
  closing.tree = branch.landings.empty() ? "" : branch.landings.back().tree;
  closing.green_at.clear();
  closing.tests_removed_seq = seq;  // With the dropped work, or by the new base.

  const auto is_done = [&](const std::string& id) {
    const auto task = state.graph.find(id);
    return task && state.graph.status(*task) == TaskStatus::done;
  };
  std::erase_if(closing.broken_by, [&](const auto& entry) { return is_done(entry.first); });
  for (auto& [breaker, broken] : closing.broken_by) std::erase_if(broken, std::not_fn(is_done));

  // The plan's own checks should pass on the base, and any others on the first work that was held to them.
  closing.controls.clear();
  const auto is_plans = [&](const Check& check) {
    return !check.must_fail_first && std::ranges::count(state.plan->validation, check) > 0;
  };
  for (std::size_t place = 0; place < branch.landings.size(); ++place) {
    if (!state.still_counts(branch.landings[place])) continue;
    const TaskIndex task = state.graph.find(branch.landings[place].task).value();
    auto owners = red_tests_of(state, task);
    owners.push_back(task);
    for (const TaskIndex owner : owners) {
      for (const CheckGroup& group : lasting_groups(state, owner)) {
        closing.controls.try_emplace(group.key,
                                     std::ranges::all_of(group.checks, is_plans)
                                         ? Closing::Control{0, branch.base.commit}
                                         : Closing::Control{place, state.tasks[task].attempts.back().work()});
      }
    }
  }
}

void note_done(RunState& state, TaskIndex task) {
  state.closing.is_due |= is_agents(state, task);
  if (state.has_branch() || !state.closing.is_due) return;
  const auto gate = state.tasks[task].attempts.back().gate();
  for (const CheckGroup& group : lasting_groups(state, task))
    state.closing.note_green(group.key, gate.front()->started_seq);
}

}  // namespace tgrun
