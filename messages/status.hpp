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
  return status > TaskStatus::pending && status < TaskStatus::done;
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
