#include "runtime/base/io/descriptor.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

namespace tgrun {

Descriptor::~Descriptor() {
  if (fd_ < 0) return;
  const int cause = errno;
  ::close(fd_);
  errno = cause;
}

Descriptor Descriptor::open(const std::string& path, int flags) {
  return Descriptor(::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

Descriptor Descriptor::open_locked(const std::string& path, int flags, int operation) {
  Descriptor file = open(path, flags);
  return file && TEMP_FAILURE_RETRY(::flock(file.get(), operation)) == 0 ? std::move(file) : Descriptor();
}

bool Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count = TEMP_FAILURE_RETRY(::write(fd_, bytes.data(), bytes.size()));
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool Descriptor::send_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count = TEMP_FAILURE_RETRY(::send(fd_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

std::ptrdiff_t Descriptor::read_some(std::span<char> buffer) const {
  return TEMP_FAILURE_RETRY(::read(fd_, buffer.data(), buffer.size()));
}

bool Descriptor::read_exactly(std::span<char> buffer) const {
  while (!buffer.empty()) {
    const auto count = read_some(buffer);
    if (count <= 0) return false;
    buffer = buffer.subspan(static_cast<std::size_t>(count));
  }
  return true;
}

std::string errno_message(std::string_view action, std::string_view subject) {
  const std::string cause = std::generic_category().message(errno);
  return std::string("cannot ").append(action).append(" ").append(subject).append(": ").append(cause);
}

}  // namespace tgrun
