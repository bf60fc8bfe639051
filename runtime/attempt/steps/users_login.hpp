#pragma once

#include "runtime/attempt/workers/cli_home.hpp"
#include "runtime/attempt/workers/codex_keyring.hpp"

namespace tgrun {

/// The place of the user's own login to a CLI: the keyring if the CLI keeps it there, or else its file.
class UsersLogin {
 public:
  UsersLogin(const CliHome& home, const Environment& environment, Launcher& launcher, const Path& scratch);

  /// None if they are logged out.
  [[nodiscard]] Result<std::optional<std::string>> read();

  /// To where it was last read from.
  [[nodiscard]] Result<> write(std::string_view login) const;

  [[nodiscard]] bool may_exist() const { return keyring_ || path_exists(file_); }

  /// For one who watches it: to read a keyring takes processes, and some keyrings announce each reader.
  [[nodiscard]] Duration time_between_reads() const { return std::chrono::seconds(keyring_ ? 30 : 0); }

 private:
  Path file_;
  std::optional<CodexKeyring> keyring_;
  bool is_in_keyring_ = false;
};

}  // namespace tgrun
