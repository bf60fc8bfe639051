#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/io/file.hpp"
#include "runtime/machine/process/launcher.hpp"

namespace tgrun {

/// The entry of the user's keyring in which codex keeps what would be its `auth.json`.
///
/// It is reached through `secret-tool`, so that tgrun links no D-Bus library and can end a call that hangs.
class CodexKeyring {
 public:
  /// Whether the settings in this state folder, or else the machine's, send codex to the keyring.
  [[nodiscard]] static bool is_used(const Path& state);

  /// The secret passes through files in `scratch`, a private folder that has one caller at a time.
  CodexKeyring(Path state, Launcher& launcher, Path scratch)
      : state_(std::move(state)), launcher_(&launcher), scratch_(std::move(scratch)) {}

  /// None if there is no such entry. A locked keyring is an error: nobody is asked to unlock it.
  [[nodiscard]] Result<std::optional<std::string>> read() const;
  [[nodiscard]] Result<> write(std::string_view login) const;

 private:
  [[nodiscard]] Result<std::string> ask(std::vector<std::string> words, std::string_view input) const;
  [[nodiscard]] Result<std::string> run(std::vector<std::string> words, std::string_view input) const;

  Path state_;
  Launcher* launcher_;
  Path scratch_;
};

}  // namespace tgrun
