#pragma once

#include <chrono>
#include <string>

#include "runtime/attempt/steps/users_login.hpp"
#include "runtime/base/io/descriptor.hpp"

namespace tgrun {

/// One dispatch's part in a login that all workers share, for a CLI that renews it by replacing the file.
///
/// A refresh token works once, so workers need one file and the CLI's own lock beside it. The user's folder
/// cannot be that place, since whoever can write there can plant a hook. So all runs of a store share a copy,
/// which is kept in step with the user's login and goes with its last worker. A CLI blanks a login that
/// fails, so only a newer token ever goes back.
///
///     logins/<hash of the user's path>/
///       workers/login/   the copy; workers may write both folders, since a lock lies beside the inner one
///       agreed           the user's login as last seen, by which a new one of theirs is told from a renewal
///       in-use, turn     locks: one that each dispatch shares, and one for an exchange
class SharedLogin {
 public:
  /// `link` is made to lead to the copy. If the CLI puts a file in its place, that is a renewal too.
  SharedLogin(const CliHome& home, const Environment& environment, Launcher& launcher, const Path& store,
              Path link);
  SharedLogin(const SharedLogin&) = delete;
  SharedLogin& operator=(const SharedLogin&) = delete;
  ~SharedLogin();

  /// False if the user has no login to share.
  [[nodiscard]] Result<bool> join();

  /// Hands a renewed login to the user, or the user's to the workers.
  void look();

  [[nodiscard]] Path folder() const { return root_ / "workers/login"; }

  /// Why the user's login could not be read at the last try, or else empty.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] Path copy() const { return folder() / home_.login; }

  /// For the holder of the turn. False if the copy has a renewal that the user could not be given.
  [[nodiscard]] Result<bool> exchange();

  CliHome home_;
  Path root_;
  UsersLogin users_;
  Path link_;
  std::string last_at_link_;
  std::string last_seen_;
  Clock::time_point next_exchange_;
  std::string trouble_;
  Descriptor in_use_;
};

}  // namespace tgrun
