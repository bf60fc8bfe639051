#pragma once

#include "runtime/process/environment.hpp"
#include "runtime/process/sandbox.hpp"
#include "runtime/workers/worker.hpp"

namespace tgrun {

/// An agent CLI's state folder for one dispatch. It starts from the user's settings and is thrown away, so
/// nothing that the worker writes there reaches a gate, a reviewer, or the user's own use of the CLI.
///
/// Only the login is shared, since a refreshed token ends the old one. It is a link to the real file, which
/// takes a write in place at once; if the CLI replaces the link, the new file is copied back in the end.
class CliState {
 public:
  /// `parent` is the folder for the CLI's variable to name, and has to outlive this.
  CliState(const CliHome& home, const Environment& environment, const Path& parent);
  CliState(const CliState&) = delete;
  CliState& operator=(const CliState&) = delete;
  ~CliState();

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] Result<> install(Sandbox* sandbox, Environment& environment) const;

 private:
  CliHome home_;
  Path real_;
  Path parent_;
  Path folder_;
};

/// The user's own state folder of a CLI.
[[nodiscard]] Path state_folder_of(const CliHome& home, const Environment& environment);

/// Keeps a step from the logins and histories of all CLIs.
void hide_logins(const Environment& environment, Sandbox& sandbox);

}  // namespace tgrun
