#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/state/check_groups.hpp"
#include "runtime/core/state/standing.hpp"

namespace tgrun {

// A landing runs the checks of only a few other tasks, since all would cost quadratic time. So
// when a run with agents has nothing more to do, each done task's lasting checks run on its last tree, unless
// they are known to be green there. One that is red is run on earlier landings, by bisection, to find the one
// that broke it. That landing's task is sent back, and the run goes on.

/// The done task's groups that are not known to be green on the latest tree.
[[nodiscard]] std::vector<CheckGroup> unproven_groups(const RunState& state, TaskIndex task);

/// The check that the closing gate has to run next for this task, if any.
[[nodiscard]] std::optional<Standing> at_closing_gate(const RunState& state, TaskIndex task);

struct Breach {
  const StepRecord* check = nullptr;
  std::string by;  ///< The task whose landing broke it; empty if that is unknown.
  bool is_red_where_it_passed = false;
  bool is_red_on_base = false;  ///< Which is new since it passed.
  /// Since a rebase or a drop its setup or a service has failed, or it lacks what it lacks on the base too.
  /// That is more likely the base's fault than any task's.
  bool cannot_start_since_rebuild = false;
};

/// What the closing gate has found red of this task's checks.
[[nodiscard]] std::optional<Breach> breach_of(const RunState& state, TaskIndex task);

/// Its breach, if that keeps the run's work from being handed over.
[[nodiscard]] std::optional<Breach> breach_of_done_task(const RunState& state, TaskIndex task);
[[nodiscard]] std::string describe_breach(const Breach& breach);

/// The done tasks whose checks this one can be sent back to mend. After a rebuild that may be itself.
[[nodiscard]] std::vector<TaskIndex> tasks_broken_by(const RunState& state, TaskIndex task);

/// The event for the first task that has such.
[[nodiscard]] std::optional<Event> next_send_back(const RunState& state);

/// How the closing gate leaves a run whose tasks are all done or skipped, with the cause.
[[nodiscard]] RunEnded closing_verdict(const RunState& state);

// What the closing gate learns as the run goes.

/// The check has just finished, or has been lost too often.
void note_closing_check(RunState& state, TaskIndex task, const StepRecord& step);
void note_executor_end(RunState& state, TaskIndex task, std::uint64_t seq);
void note_landing(RunState& state, TaskIndex task);
/// The branch has been made again, so nothing is known of any of its trees.
void reopen_closing_gate(RunState& state, std::uint64_t seq);
void note_done(RunState& state, TaskIndex task);

}  // namespace tgrun
