#pragma once

#include <string>
#include <string_view>

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

// How far a run is, as its pull request sees it.

/// Of the ids of the tasks that answer a pull request's checks and comments.
inline constexpr std::string_view follow_up_prefix = "pr-";

[[nodiscard]] inline bool is_follow_up(const TaskSpec& task) {
  return task.is_added && task.id.starts_with(follow_up_prefix);
}

/// Why its work is only a draft; empty if it is not.
[[nodiscard]] std::string why_unfinished(const RunState& state);

/// Whether it has stopped in the midst of such tasks, with nothing for a person to decide.
[[nodiscard]] bool has_follow_up_to_finish(const RunState& state);

}  // namespace tgrun
