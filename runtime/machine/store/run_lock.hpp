#pragma once

#include "runtime/base/io/descriptor.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// The right to write to a run. The kernel takes it back when its holder dies, so it is never stale.
class RunLock {
 public:
  RunLock() = default;

  /// Waits up to `patience` for an engine that is on its way out.
  [[nodiscard]] static Result<RunLock> take(const RunFolder& folder, Duration patience);

  /// Whether an engine holds the run. Asking never gets in an engine's way.
  [[nodiscard]] static bool is_held(const RunFolder& folder);

 private:
  explicit RunLock(Descriptor file) : file_(std::move(file)) {}

  Descriptor file_;
};

/// Waits until no process of an earlier engine of this run lives, or fails after `patience`.
[[nodiscard]] Result<> await_no_processes(const RunFolder& folder, Duration patience);

/// An engine holds this until its last notice is given, so that `await_notices` can wait for that.
[[nodiscard]] Descriptor lock_notices(const RunFolder& folder);
void await_notices(const RunFolder& folder);

}  // namespace tgrun
