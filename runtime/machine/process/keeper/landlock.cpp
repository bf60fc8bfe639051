#include "runtime/machine/process/keeper/landlock.hpp"

#include <cerrno>

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"

namespace tgrun::keeper {
namespace {

// The versions of Landlock that brought a right, and the rights that older headers lack.
constexpr long version_with_truncate = 3;
constexpr long version_with_ports = 4;
constexpr long version_with_scopes = 6;
constexpr long version_with_socket_files = 9;
constexpr std::uint64_t right_to_refer = 1U << 13U;
constexpr std::uint64_t right_to_truncate = 1U << 14U;
constexpr std::uint64_t right_to_connect = 1U << 16U;
constexpr std::uint64_t rights_to_bind_and_connect_tcp = 3;
constexpr std::uint64_t scope_of_abstract_sockets = 1;

constexpr std::uint64_t all_file_rights = (right_to_truncate << 1U) - 1;
constexpr std::uint64_t rights_of_a_stream =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | right_to_truncate;

long landlock_version() {
  return ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

std::uint64_t rights_of(Grant::Access access) {
  constexpr std::uint64_t to_write =
      all_file_rights & ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK);
  using enum Grant::Access;
  switch (access) {
    case read: return LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
    case list: return LANDLOCK_ACCESS_FS_READ_DIR;
    case write: return to_write;
    case write_no_links: return to_write & ~LANDLOCK_ACCESS_FS_MAKE_SYM;
    case use_device: return rights_of_a_stream;
    case connect: return right_to_connect;
  }
  return 0;
}

/// What a ruleset refuses unless a rule allows it.
struct Handled {
  std::uint64_t files = 0;
  std::uint64_t ports = 0;
  std::uint64_t scopes = 0;
};

class Ruleset {
 public:
  explicit Ruleset(Handled handled)
      : handled_(handled),
        rules_(static_cast<int>(::syscall(SYS_landlock_create_ruleset, &handled_, sizeof handled_, 0))) {}

  /// What cannot be allowed, such as a file that has gone, stays refused.
  void allow(int file, std::uint64_t rights) const {
    struct stat status{};
    if (file < 0 || ::fstat(file, &status) != 0) return;
    if (!S_ISDIR(status.st_mode))
      rights &= rights_of_a_stream | LANDLOCK_ACCESS_FS_EXECUTE | right_to_connect;
    const landlock_path_beneath_attr rule{.allowed_access = rights & handled_.files, .parent_fd = file};
    ::syscall(SYS_landlock_add_rule, rules_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  }

  void allow(std::span<const Grant> grants) const {
    for (const Grant& grant : grants) {
      if (const std::uint64_t rights = rights_of(grant.access); (rights & handled_.files) != 0)
        allow(Descriptor::open(grant.path, O_PATH).get(), rights);
    }
  }

  [[nodiscard]] bool enforce() const {
    return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           ::syscall(SYS_landlock_restrict_self, rules_.get(), 0) == 0;
  }

 private:
  Handled handled_;
  Descriptor rules_;
};

}  // namespace

/// In one ruleset, since a second one would keep files from being moved between folders.
bool restrict_to(std::span<const Grant> grants, bool is_online) {
  const long version = landlock_version();
  if (version < version_with_truncate) {
    errno = EOPNOTSUPP;
    return false;
  }
  Handled handled{.files = all_file_rights};
  if (!is_online && version >= version_with_ports) handled.ports = rights_to_bind_and_connect_tcp;
  if (version >= version_with_scopes) handled.scopes = scope_of_abstract_sockets;
  if (version >= version_with_socket_files) handled.files |= right_to_connect;
  const Ruleset rules(handled);
  rules.allow(grants);
  // A stream that is a file is opened anew by way of /dev/stdout.
  rules.allow(STDIN_FILENO, LANDLOCK_ACCESS_FS_READ_FILE);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) rules.allow(stream, rights_of_a_stream);
  return rules.enforce();
}

bool can_close_socket_files() {
  return landlock_version() >= version_with_socket_files;
}

bool close_outside_sockets(std::span<const Grant> grants) {
  if (landlock_version() < version_with_scopes) return true;
  if (!can_close_socket_files()) return Ruleset({.scopes = scope_of_abstract_sockets}).enforce();
  // Any ruleset for files forbids moving them between folders, unless it says otherwise.
  const Ruleset rules({.files = right_to_connect | right_to_refer, .scopes = scope_of_abstract_sockets});
  rules.allow(Descriptor::open("/", O_PATH).get(), right_to_refer);
  rules.allow(grants);
  return rules.enforce();
}

}  // namespace tgrun::keeper
