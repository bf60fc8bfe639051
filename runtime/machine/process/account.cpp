#include "runtime/machine/process/account.hpp"

#include <array>

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

namespace tgrun {
namespace {

/// A line of /etc/passwd, apart from the home folder.
struct Account {
  std::string before;
  std::string after;
};

std::optional<Account> own_account() {
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* user = nullptr;
  ::getpwuid_r(::geteuid(), &entry, buffer.data(), buffer.size(), &user);
  if (user == nullptr) return {};
  return Account{fmt::format("{}:x:{}:{}:{}:", user->pw_name, user->pw_uid, user->pw_gid, user->pw_gecos),
                 fmt::format(":{}\n", user->pw_shell)};
}

}  // namespace

std::optional<std::string> passwd_with_home(const Path& home) {
  static const std::optional<Account> account = own_account();
  static const std::string listed = read_file("/etc/passwd").value_or("");
  if (!account || home.native().find_first_of(":\n") != std::string::npos) return {};
  const std::string line = account->before + home.native() + account->after;
  if (('\n' + listed).contains('\n' + line)) return {};
  return line + listed;  // The first line for a user counts.
}

}  // namespace tgrun
