#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tgrun {

/// How much a goal asks for, going by its words alone, in English or Portuguese.
struct Assessment {
  std::vector<std::string> verbs;  ///< Each list has no word twice.
  std::vector<std::string> files;
  std::vector<std::string> sequencing;
  bool is_migration = false;  ///< It asks for one change in many files, as "Port all modules to Rust" does.

  [[nodiscard]] static Assessment of(std::string_view goal);

  /// From 0 to 10: up to 5 for the verbs, 3 for the files and 2 for the sequencing words. A migration has 5
  /// more.
  [[nodiscard]] std::size_t score() const;
  [[nodiscard]] bool advises_graph() const { return score() >= 6; }
};

/// Whether the goal only asks to be told something. "Can you fix it?" asks for a change.
[[nodiscard]] bool is_question(std::string_view goal);

}  // namespace tgrun
