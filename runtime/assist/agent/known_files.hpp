#pragma once

#include <set>
#include <vector>

#include "runtime/base/io/file.hpp"

namespace tgrun::agent {

/// The files that the model has read or written whole, and so may replace. A list in a file keeps them for as
/// long as the conversation.
class KnownFiles {
 public:
  /// A result of more than `max_shown_bytes` is cut before the model sees it.
  KnownFiles(Path list, std::size_t max_shown_bytes);

  [[nodiscard]] bool can_be_shown_whole(std::size_t bytes) const { return bytes <= max_shown_bytes_; }

  [[nodiscard]] bool has(const Path& file) const { return known_.contains(file); }
  void add(const Path& file);

  /// The model sees what it has read only in its next turn.
  void add_after_turn(const Path& file) { read_.push_back(file); }
  void end_turn();

 private:
  Path list_;
  std::size_t max_shown_bytes_;
  std::set<Path> known_;
  std::vector<Path> read_;
};

}  // namespace tgrun::agent
