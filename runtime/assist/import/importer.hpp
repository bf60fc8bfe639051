#pragma once

#include "runtime/assist/import/task_list.hpp"

namespace tgrun {

struct Imported {
  std::string plan;  ///< YAML. Empty if there is an error.
  Diagnostics diagnostics;
  std::string_view format;
  std::size_t tasks = 0;
  std::size_t edges = 0;
  std::size_t finished = 0;
  std::size_t groups = 0;
  std::vector<std::string> set_aside;
};

/// Makes a plan of the open tasks in Task Master's tasks.json, Beads' issues.jsonl or Spec Kit's tasks.md. It
/// tells them apart by their text; `file` is for messages.
[[nodiscard]] Imported import_tasks(std::string_view text, const std::string& file,
                                    const ImportOptions& options);

}  // namespace tgrun
