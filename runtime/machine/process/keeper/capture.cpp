#include "runtime/machine/process/keeper/capture.hpp"

#include <array>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tgrun::keeper {

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;
  reading_end = Descriptor(ends[0]);
  writing_end = Descriptor(ends[1]);
  ::fcntl(reading_end.get(), F_SETFL, O_NONBLOCK);
}

Descriptor Capture::open_pipe(Pipe pipe) {
  if (!pipe.reading_end) pipe = Pipe();  // Its failure may be long past, and errno has to say why.
  pipe_ = std::move(pipe.reading_end);
  return std::move(pipe.writing_end);
}

Descriptor Capture::open_spool() {
  spool_ = Descriptor(::memfd_create("output", MFD_CLOEXEC));
  return Descriptor(::fcntl(spool_.get(), F_DUPFD_CLOEXEC, 0));
}

void Capture::store(std::string_view bytes) {
  if (bytes.empty() || !failure_.empty()) return;
  if (!file_) {
    // Most runs of plain commands print nothing, so not even the folder is made ahead.
    ::mkdir(path_.substr(0, path_.rfind('/')).c_str(), S_IRWXU);
    file_ = Descriptor::open(path_, O_WRONLY | O_CREAT | O_TRUNC);
  }
  if (!file_ || !file_.write_all(bytes)) failure_ = errno_message("write", path_);
  size_ += bytes.size();
}

void Capture::empty_spool() {
  struct stat facts{};
  if (!spool_ || ::fstat(spool_.get(), &facts) != 0) return;
  std::array<char, 65536> buffer;
  while (spool_offset_ < facts.st_size) {
    const auto count = ::pread(spool_.get(), buffer.data(), buffer.size(), spool_offset_);
    if (count <= 0) break;
    spool_offset_ += count;
    store(redactor_.pass({buffer.data(), static_cast<std::size_t>(count)}));
  }
  ::fallocate(spool_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, spool_offset_);
}

bool Capture::copy_some() {
  if (!pipe_) return false;
  std::array<char, 65536> buffer;
  const auto count = pipe_.read_some(buffer);
  if (count == 0) pipe_ = {};
  if (count <= 0) return false;
  store(redactor_.pass({buffer.data(), static_cast<std::size_t>(count)}));
  return true;
}

std::uint64_t Capture::finish() {
  // A pipe holds at most 1 MiB. More can come only from a stranger that was handed the pipe.
  constexpr int max_buffers = 32;
  for (int buffers = 0; buffers < max_buffers && copy_some();) ++buffers;
  empty_spool();
  store(redactor_.finish());
  return size_;
}

}  // namespace tgrun::keeper
