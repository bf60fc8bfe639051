#pragma once

#include <string_view>

#include "runtime/machine/process/environment.hpp"

namespace tgrun {

/// Where an agent CLI keeps its state: in `inner` of the folder that `variable` names.
struct CliHome {
  const char* package = "";  ///< On npm.
  const char* login_command = "";
  const char* variable;
  std::string_view usual;  ///< That folder by default, from the home folder.
  std::string_view inner;
  std::string_view login;     ///< The file there.
  std::string_view settings;  ///< Shell patterns for what else it needs from there.
  std::string_view beside;    ///< A file of settings that may lie in the home folder itself.
  std::string_view keys;      ///< The variables that can stand in for a login.
  bool is_rewritten = false;  ///< tgrun changes its settings, so it gets a copy without a sandbox too.

  // For a CLI that renews its login by putting a new file in the place of the old one.
  std::string_view refresh_token;        ///< This and the next are JSON pointers into that file.
  std::string_view renewal_time;         ///< Any time that grows with each renewal.
  const char* login_variable = nullptr;  ///< It names a folder for the login and its locks alone.
  bool may_use_keyring = false;          ///< In place of the file, as codex does.
};

[[nodiscard]] Path users_home(const Environment& environment);

/// The user's own state folder of a CLI.
[[nodiscard]] Path state_folder_of(const CliHome& home, const Environment& environment);

/// The user's own login, which need not exist.
[[nodiscard]] Path login_file_of(const CliHome& home, const Environment& environment);

}  // namespace tgrun
