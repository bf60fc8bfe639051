#pragma once

#include <string>

#include "runtime/attempt/workers/cli_home.hpp"
#include "runtime/base/io/descriptor.hpp"

namespace tgrun {

/// One dispatch's part in a login that all workers share, for a CLI that renews it by replacing the file.
///
/// A refresh token works once, so workers need one file and the CLI's own lock beside it. The user's folder
/// cannot be that place, since whoever can write there can plant a hook. So all runs of a store share a copy,
/// which is kept in step with the user's file and goes with its last worker. A CLI blanks a login that fails,
/// so only a newer token ever goes back.
///
///     logins/<hash of the user's path>/
///       workers/login/   the copy; workers may write both folders, since a lock lies beside the inner one
///       agreed           the user's file as last seen, by which a new login of theirs is told from a renewal
///       in-use, turn     locks: one that each dispatch shares, and one for an exchange
class SharedLogin {
 public:
  /// `link` is made to lead to the copy. If the CLI puts a file in its place, that is a renewal too.
  SharedLogin(const CliHome& home, Path users_file, const Path& store, Path link);
  SharedLogin(const SharedLogin&) = delete;
  SharedLogin& operator=(const SharedLogin&) = delete;
  ~SharedLogin();

  [[nodiscard]] Result<> join();

  /// Hands a renewed login to the user, or the user's to the workers.
  [[nodiscard]] Result<> exchange();

  [[nodiscard]] Path folder() const { return root_ / "workers/login"; }

 private:
  [[nodiscard]] Path copy() const { return folder() / home_.login; }

  CliHome home_;
  Path users_file_;
  Path root_;
  Path link_;
  std::string last_at_link_;
  Descriptor in_use_;
};

}  // namespace tgrun
