#pragma once

#include <cstdint>

#include "messages/enum_names.hpp"

namespace tgrun {

enum class TaskStatus : std::uint8_t {
  pending,
  running,
  reviewing,
  waiting,
  landing,
  done,
  failed,
  blocked,
  skipped
};

constexpr auto names_of(TaskStatus /*tag*/) {
  return std::array{"pending", "running", "reviewing", "waiting", "landing",
                    "done",    "failed",  "blocked",   "skipped"};
}

/// Whether the task is under way. Without a live engine, only one that waits for an answer is.
constexpr bool is_active(TaskStatus status) {
  switch (status) {
    case TaskStatus::running:
    case TaskStatus::reviewing:
    case TaskStatus::waiting:
    case TaskStatus::landing: return true;
    case TaskStatus::pending:
    case TaskStatus::done:
    case TaskStatus::failed:
    case TaskStatus::blocked:
    case TaskStatus::skipped: return false;
  }
  std::unreachable();
}

constexpr bool has_ended(TaskStatus status) {
  return status != TaskStatus::pending && !is_active(status);
}

/// Whether it has ended with no result of its own.
constexpr bool is_held_back(TaskStatus status) {
  return status == TaskStatus::blocked || status == TaskStatus::skipped;
}

/// Whether it has ended, and is not done.
constexpr bool is_given_up(TaskStatus status) {
  return has_ended(status) && status != TaskStatus::done;
}

enum class RunStatus : std::uint8_t {
  running,
  done,
  failed,
  cancelled,
  interrupted,
  waiting  ///< No task has failed, and nothing more can run until a question is answered.
};

constexpr auto names_of(RunStatus /*tag*/) {
  return std::array{"running", "done", "failed", "cancelled", "interrupted", "waiting"};
}

}  // namespace tgrun
