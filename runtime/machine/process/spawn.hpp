#pragma once

#include <cerrno>
#include <csignal>
#include <string>
#include <vector>

#include <fcntl.h>
#include <spawn.h>

namespace tgrun {

/// As exec takes them.
[[nodiscard]] inline std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> all;
  all.reserve(texts.size() + 1);
  for (const std::string& text : texts) all.push_back(const_cast<char*>(text.c_str()));
  all.push_back(nullptr);
  return all;
}

/// One posix_spawn, of a child that starts with no signal blocked or ignored.
class Spawn {
 public:
  /// `detach` is POSIX_SPAWN_SETSID or POSIX_SPAWN_SETPGROUP.
  explicit Spawn(int detach) {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    posix_spawnattr_setflags(&attributes_,
                             static_cast<short>(detach | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
  }
  Spawn(const Spawn&) = delete;
  Spawn& operator=(const Spawn&) = delete;
  ~Spawn() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&actions_);
  }

  void pass(int fd, int as) { posix_spawn_file_actions_adddup2(&actions_, fd, as); }
  void open(const char* path, int flags, int as) {
    posix_spawn_file_actions_addopen(&actions_, as, path, flags, 0);
  }
  void close_from(int fd) { posix_spawn_file_actions_addclosefrom_np(&actions_, fd); }
  void enter(const std::string& directory) {
    posix_spawn_file_actions_addchdir_np(&actions_, directory.c_str());
  }

  /// The child's id, or 0 with the cause in errno.
  [[nodiscard]] pid_t start(const std::string& program, const std::vector<std::string>& argv,
                            const std::vector<std::string>& environment) const {
    pid_t pid = 0;
    errno = posix_spawn(&pid, program.c_str(), &actions_, &attributes_, pointers_to(argv).data(),
                        pointers_to(environment).data());
    return errno == 0 ? pid : 0;
  }

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

}  // namespace tgrun
