#include "runtime/process/keeper/capture.hpp"

#include <array>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tgrun::keeper {

Descriptor Capture::open_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  pipe_ = Descriptor(ends[0]);
  ::fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  return Descriptor(ends[1]);
}

Descriptor Capture::open_file() {
  return make_file() ? Descriptor(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)) : Descriptor();
}

bool Capture::make_file() {
  if (file_) return true;
  // Most runs of plain commands print nothing, so not even the folder is made ahead.
  ::mkdir(path_.substr(0, path_.rfind('/')).c_str(), S_IRWXU);
  file_ = Descriptor::open(path_, O_WRONLY | O_CREAT | O_TRUNC);
  if (!file_) failure_ = errno_message("write", path_);
  return static_cast<bool>(file_);
}

bool Capture::copy_some() {
  if (!pipe_) return false;
  std::array<char, 65536> buffer;
  const auto count = pipe_.read_some(buffer);
  if (count == 0) pipe_ = {};
  if (count <= 0) return false;
  if (failure_.empty() && make_file() && !file_.write_all({buffer.data(), static_cast<std::size_t>(count)})) {
    failure_ = errno_message("write", path_);
  }
  return true;
}

std::uint64_t Capture::finish() {
  // A pipe holds at most 1 MiB. More can come only from a stranger that was handed the pipe.
  constexpr int max_buffers = 32;
  for (int buffers = 0; buffers < max_buffers && copy_some();) ++buffers;
  struct stat facts{};
  if (!file_ || ::fstat(file_.get(), &facts) != 0) return 0;
  if (S_ISREG(facts.st_mode) && facts.st_size == 0) ::unlink(path_.c_str());
  return static_cast<std::uint64_t>(facts.st_size);
}

}  // namespace tgrun::keeper
