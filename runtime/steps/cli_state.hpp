#pragma once

#include "runtime/io/temporary_file.hpp"
#include "runtime/process/sandbox.hpp"
#include "runtime/workers/worker.hpp"

namespace tgrun {

/// An agent CLI's state folder for one sandboxed dispatch. It starts from the user's settings and is thrown
/// away, so nothing that the worker writes there reaches a gate, a reviewer, or the user's own use of the
/// CLI.
///
/// Only the login is shared, since a refreshed token ends the old one. It is a link to the real file, which
/// takes a write in place at once; if the CLI replaces the link, the new file is copied back in the end.
class CliState {
 public:
  CliState(CliHome home, const Environment& environment, Path folder);
  CliState(const CliState&) = delete;
  CliState& operator=(const CliState&) = delete;
  ~CliState();

  [[nodiscard]] Result<> install(Sandbox& sandbox, Environment& environment) const;

 private:
  CliHome home_;
  Path real_;
  Path users_home_;
  TemporaryFile folder_;
};

/// Keeps a step from a CLI's login and history.
void hide_login(const CliHome& home, const Environment& environment, Sandbox& sandbox);

}  // namespace tgrun
