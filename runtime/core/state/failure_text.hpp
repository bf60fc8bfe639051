#pragma once

#include <string>

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// As in "the check `make test` of task api".
[[nodiscard]] std::string name_check(const StepRecord& step);

/// How a finished step went, as in "exited with status 2" or "timed out".
[[nodiscard]] std::string describe_end(const StepResult& result);

/// The failure of a step that could not run, as the setup ended so; and whether a step has that failure.
[[nodiscard]] std::string describe_failed_setup(std::string_view script, const StepResult& setup);
[[nodiscard]] bool has_failed_in_setup(const StepResult& result);

/// The same for a service.
[[nodiscard]] std::string describe_failed_service(std::string_view name, std::string_view cause);
[[nodiscard]] bool has_failed_in_service(const StepResult& result);

/// The account of a failure, followed by any advice on what the sandbox has refused.
[[nodiscard]] std::string with_advice(std::string failure, const std::string& advice);

/// The same for a review that left no verdict.
[[nodiscard]] std::string describe_review_end(const StepResult& result);

/// In one line, why this step failed its attempt or gave no result.
[[nodiscard]] std::string describe_failure(const StepRecord& step);

/// What the step printed: its standard output, then its standard error.
[[nodiscard]] std::string printed_by(const StepRecord& step);

/// What the next attempt is told of one that failed.
[[nodiscard]] std::string feedback_from(const Attempt& failed);

/// Why the task is failed, blocked or skipped; empty for any other.
[[nodiscard]] std::string describe_cause(const RunState& state, TaskIndex task);

/// For a check that is red at a landing, and by now also on the work that had passed it.
[[nodiscard]] std::string describe_red_on_own_work(const StepRecord& check);

[[nodiscard]] std::string describe_flaky(const Check& check);

/// For a check that is red for a cause beyond the work.
[[nodiscard]] std::string describe_obstacle(const StepRecord& check);

}  // namespace tgrun
