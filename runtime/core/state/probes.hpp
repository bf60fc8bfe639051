#pragma once

#include <optional>
#include <string>

#include "runtime/core/state/standing.hpp"

namespace tgrun {

// The executor does not set its own exam. Once its gate is green, a survey says what it did to the yardstick,
// and probes run the gate's checks on other trees:
//
//   the work with the yardstick as it was found   has to be green
//   the starting tree                             must not have had more tests
//   that with only the changes to build files     must not turn a red check green
//   the work with the tests as they were before   must not fail more of them than its start does
//   earlier tasks edited them
//
// A probe that says otherwise is a *doubt*. The work goes back once, and after that a reviewer may let it go
// on unverified.

/// What the attempt still needs for that, or what refutes it.
[[nodiscard]] std::optional<Standing> at_yardstick(const RunState& state, TaskIndex task);

/// The doubt that a reviewer has let the attempt go on with; empty if there is none.
[[nodiscard]] std::string waived_doubt(const RunState& state, TaskIndex task);

/// What the probe printed that has raised the attempt's doubt.
[[nodiscard]] std::string output_behind_doubt(const RunState& state, TaskIndex task);

[[nodiscard]] inline std::string describe_doubt(const std::string& doubt) {
  return "it passes only on its own yardstick: " + doubt;
}

/// The commit or checkpoint that the task's changes are measured from; empty if there is none.
[[nodiscard]] std::string starting_tree(const RunState& state, TaskIndex task);

/// Keeps what the task's finished check has said of `commit`, for the attempts that start from there.
void note_baseline(RunState& state, TaskIndex task, const StepRecord& check, const std::string& commit);

/// After the survey: takes the baselines that are known, and lists the checks that have to find theirs.
void plan_probes(RunState& state, TaskIndex task);

/// For a check that has exited with 0 on a later tree than its own task's: why it is red all the same, or
/// nothing.
[[nodiscard]] std::string tests_lost_since_done(const RunState& state, TaskIndex task,
                                                const StepRecord& check);

/// Whether fewer tests after the task's attempt are the user's or a reviewer's will.
[[nodiscard]] bool may_remove_tests(const RunState& state, TaskIndex task);

/// As the task's work is passed on: if it may have removed tests, the earlier ones are no measure any more.
void note_removed_tests(RunState& state, TaskIndex task, std::uint64_t seq);

/// As it lands: if it has edited tests, later work still has to pass them as they were.
void note_edited_tests(RunState& state, TaskIndex task);

/// A commit from before other tasks edited the tests that this one starts from; empty if none has.
[[nodiscard]] std::string tree_with_unedited_tests(const RunState& state, TaskIndex task);

/// As in "41 passed, 3 new", for one of the attempt's checks. Empty if it ran no test runner.
[[nodiscard]] std::string describe_tests(const Attempt& attempt, const StepRecord& check);

}  // namespace tgrun
