#pragma once

#include <functional>
#include <string>

#include "runtime/base/io/file.hpp"

namespace tgrun {

/// Follows a file that grows, and need not exist yet.
class Tail {
 public:
  Tail() = default;
  explicit Tail(Path file) : file_(std::move(file)) {}

  [[nodiscard]] const Path& file() const { return file_; }

  /// Hands `take` each line that is new, and says whether the file has grown. A line over 8 MiB is cut.
  bool read(const std::function<void(std::string_view)>& take);

  /// What has come after the last line feed.
  [[nodiscard]] const std::string& unfinished() const { return line_; }

 private:
  Path file_;
  off_t offset_ = 0;
  std::string line_;
};

}  // namespace tgrun
