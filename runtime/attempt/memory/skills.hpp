#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/base/io/file.hpp"

namespace tgrun {

/// A SKILL.md: instructions, and when an executor is to be given them.
struct Skill {
  std::string name;
  std::string text;
  std::string file;
  bool is_pinned = false;
  std::vector<std::string> triggers;
  std::vector<std::string> paths;
};

/// The project's folders, from `workdir` up to its repository's root, and then the user's.
[[nodiscard]] std::vector<Path> skill_folders(const Path& workdir);

/// Those that can reach an executor. Of two with one name, the first counts.
[[nodiscard]] std::vector<Skill> read_skills(const std::vector<Path>& folders,
                                             const std::function<void(const std::string&)>& warn);

/// The pinned ones, and up to 3 that match the task's text, in 24,000 characters.
[[nodiscard]] std::vector<Skill> choose_skills(const std::vector<Skill>& skills, std::string_view task_text);

}  // namespace tgrun
