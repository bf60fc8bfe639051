#pragma once

#include <cstdint>
#include <string>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/text/redactor.hpp"

namespace tgrun::keeper {

/// Reading from it does not block. Both ends are empty if it cannot be made.
struct Pipe {
  Pipe();

  Descriptor reading_end;
  Descriptor writing_end;
};

/// Copies one output stream of a step, less its secrets, into a file that is made at the first byte.
class Capture {
 public:
  Capture(std::string file, const std::vector<std::string>& secrets)
      : path_(std::move(file)), redactor_(secrets) {}

  /// The end that the step writes to: a pipe, or a file in memory.
  [[nodiscard]] Descriptor open_pipe(Pipe pipe);
  [[nodiscard]] Descriptor open_spool();

  /// What to wait on for more; negative once there is no more, and for a spool, which has to be looked at.
  [[nodiscard]] int source() const { return pipe_.get(); }

  /// Copies one buffer of what is waiting in the pipe. False if nothing was.
  bool copy_some();

  /// Copies what the spool holds by now, if there is one.
  void empty_spool();

  /// Copies the rest, and gives the size of it all.
  [[nodiscard]] std::uint64_t finish();

  /// Why the file could not be written; empty while all is well.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  void store(std::string_view bytes);

  std::string path_;
  Redactor redactor_;
  Descriptor pipe_;
  Descriptor spool_;
  off_t spool_offset_ = 0;
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::string failure_;
};

}  // namespace tgrun::keeper
