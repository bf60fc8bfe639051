#pragma once

#include "messages/steering.hpp"
#include "runtime/core/state/recorder.hpp"

namespace tgrun {

// What a person, or an agent that drives a run, may put into it. None of it makes a task done, or weakens a
// check.

[[nodiscard]] Result<> check_submission(const RunState& state, TaskIndex task, std::string_view report);
/// Makes the report that of the task's next attempt, and reopens the task if need be.
[[nodiscard]] Result<> record_submission(Recorder& recorder, const std::string& id,
                                         const std::string& report);

[[nodiscard]] Result<> check_answer(const RunState& state, TaskIndex task, std::string_view answer);
/// For one that `check_answer` allows.
[[nodiscard]] Result<> record_answer(Recorder& recorder, const TaskAnswer& answer, bool is_from_model);

[[nodiscard]] Result<> check_edit(const RunState& state, TaskIndex task, const TaskEdit& edit);
[[nodiscard]] Result<> check_summary(const RunState& state, std::string_view summary);

/// Refuses a new plan for the run under which any of its tasks would be done more easily.
[[nodiscard]] Result<> check_guards_are_kept(const RunState& state, const Plan& plan);

}  // namespace tgrun
