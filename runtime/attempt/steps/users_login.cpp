#include "runtime/attempt/steps/users_login.hpp"

namespace tgrun {

UsersLogin::UsersLogin(const CliHome& home, const Environment& environment, Launcher& launcher,
                       const Path& scratch)
    : file_(login_file_of(home, environment)) {
  if (home.may_use_keyring && CodexKeyring::is_used(file_.parent_path()))
    keyring_.emplace(file_.parent_path(), launcher, scratch);
}

Result<std::optional<std::string>> UsersLogin::read() {
  Result<std::optional<std::string>> entry = keyring_ ? keyring_->read() : std::nullopt;
  if (entry) is_in_keyring_ = entry->has_value();
  if (is_in_keyring_ || !path_exists(file_)) return entry;
  return TGRUN_TRY(read_file(file_));
}

Result<> UsersLogin::write(std::string_view login) const {
  // In place, since the file may be a mount, or have other names.
  return keyring_ && is_in_keyring_ ? keyring_->write(login) : write_file(file_, login);
}

}  // namespace tgrun
