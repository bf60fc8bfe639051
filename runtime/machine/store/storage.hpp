#pragma once

#include <memory>

#include "messages/error.hpp"
#include "messages/path.hpp"

namespace tgrun {

/// Where an engine keeps its runs. Copies mean the same place, so a later engine can resume what one has
/// left.
class Storage {
 public:
  /// A folder, which is made when it is needed.
  explicit Storage(const Path& home);

  /// $TGRUN_HOME, else $XDG_STATE_HOME/tgrun, else ~/.local/state/tgrun: the runs that the command line sees.
  [[nodiscard]] static Result<Storage> of_user();
  /// Nothing reaches a disk, and all is gone with the last copy, engine, run handle and report that uses it.
  [[nodiscard]] static Result<Storage> in_memory();

  [[nodiscard]] const Path& home() const { return home_; }

 private:
  Path home_;
  std::shared_ptr<void> owner_;
};

}  // namespace tgrun
