#pragma once

#include <string>
#include <utility>

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// The change from one tree to another, to be merged into further ones. Unlike a landing it does not heed
/// `merge=union`, which would bring along the lines of work that is being left out.
class TreePatch {
 public:
  TreePatch(const Repository& repository, std::string from, std::string to)
      : repository_(&repository), from_(std::move(from)), to_(std::move(to)) {}

  /// A file with a conflict gets no markers, and is as `fallback` has it.
  [[nodiscard]] Result<Repository::Merge> onto(const std::string& tree, const std::string& fallback);

 private:
  const Repository* repository_;
  std::string from_;
  std::string to_;
  // git merges only commits. These are made on first use.
  std::string root_;
  std::string side_;
};

}  // namespace tgrun
