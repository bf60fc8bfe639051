#pragma once

#include <string>

#include "runtime/io/descriptor.hpp"

namespace tgrun::keeper {

/// Copies one output stream of a step into a file, which is made at the first byte.
class Capture {
 public:
  explicit Capture(std::string file) : path_(std::move(file)) {}

  /// The end that the step writes to: a pipe, or the file itself.
  [[nodiscard]] Descriptor open_pipe();
  [[nodiscard]] Descriptor open_file();

  /// What to wait on for more; negative once there is no more.
  [[nodiscard]] int source() const { return pipe_.get(); }

  /// Copies one buffer of what is waiting. False if nothing was.
  bool copy_some();

  /// Copies the rest, and gives the size of it all.
  [[nodiscard]] std::uint64_t finish();

  /// Why the file could not be written; empty while all is well.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  bool make_file();

  std::string path_;
  Descriptor pipe_;
  Descriptor file_;
  std::string failure_;
};

}  // namespace tgrun::keeper
