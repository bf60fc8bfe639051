#pragma once

#include <optional>
#include <string>

#include "messages/dispatch.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/core/state/standing.hpp"

namespace tgrun {

// A task may edit a test if its work passes the old one too. Then the new one may be weaker, and no longer
// tell when other work breaks that code. So the closing gate's last stage runs the checks of such a task on
// the last tree, with the tests from before its edits.
//
// Other tasks may have built on those edits, or have added tests that the build names. So two trees take
// turns: one is without just that task's edits, and one has all tests as it found them. Either may pass.

/// The next of those checks, once the task's own are green on the last tree.
[[nodiscard]] std::optional<Standing> at_old_tests(const RunState& state, TaskIndex task);

/// What that check's tree is to be without.
[[nodiscard]] std::optional<OldTests> old_tests_for(const RunState& state, TaskIndex task);

/// That check has just finished, or has been lost too often.
void note_old_tests_check(RunState& state, TaskIndex task, const StepRecord& check);

/// For a done task: how those tests fail, or nothing.
[[nodiscard]] std::string doubt_from_old_tests(const RunState& state, TaskIndex task);

}  // namespace tgrun
