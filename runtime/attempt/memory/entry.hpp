#pragma once

#include <string>

#include "messages/events.hpp"

namespace tgrun {

/// One thing that a project remembers.
struct MemoryEntry {
  std::int64_t id = 0;
  MemoryKind kind = MemoryKind::lesson;
  std::string key;  ///< A later entry with the same key takes this one's place.
  RunId run;
  std::string task;
  Timestamp created;
  std::string subject;  ///< The words of the task, by which a similar one finds it.
  std::string text;

  // Of a lesson.
  std::string cause;        ///< The step that failed.
  std::string symptom;      ///< That, with what it printed last.
  std::int64_t family = 0;  ///< The id of the first lesson that this one repeats, or its own.
};

}  // namespace tgrun
