#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace tgrun {

/// Owns a file descriptor. A call that fails leaves its cause in errno.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  /// Opens with close-on-exec. A new file is private to its user.
  [[nodiscard]] static Descriptor open(const std::string& path, int flags);
  /// The same, and then `flock` with `operation`. Empty if either fails.
  [[nodiscard]] static Descriptor open_locked(const std::string& path, int flags, int operation);

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

  [[nodiscard]] bool write_all(std::string_view bytes) const;
  /// For a socket: a peer that has gone raises no SIGPIPE.
  [[nodiscard]] bool send_all(std::string_view bytes) const;

  /// The count of bytes read: 0 at the end, negative on failure.
  [[nodiscard]] std::ptrdiff_t read_some(std::span<char> buffer) const;
  [[nodiscard]] bool read_exactly(std::span<char> buffer) const;

 private:
  int fd_ = -1;
};

/// "cannot <action> <subject>: <what errno says>".
[[nodiscard]] std::string errno_message(std::string_view action, std::string_view subject);

}  // namespace tgrun
