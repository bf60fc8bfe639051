#pragma once

#include "runtime/base/io/file.hpp"

namespace tgrun {

/// Removes whatever is at a path when it goes out of scope.
class TemporaryFile {
 public:
  explicit TemporaryFile(Path path) : path_(std::move(path)) {}
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { std::ignore = remove_tree(path_); }

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace tgrun
