#pragma once

#include <cstddef>
#include <cstdint>

namespace tgrun {

/// The worker limit and the slots that a run shares with the other runs of its engine. It is all that the
/// core asks of the world. `running` is the run's running count.
class SharedLimit {
 public:
  virtual ~SharedLimit() = default;

  /// Whether one more task may run. If not, the run is in line for it.
  [[nodiscard]] virtual bool try_acquire(std::size_t running) = 0;
  /// Leaves all above `running` to other runs, and the line unless it still `waits`.
  virtual void settle(std::size_t running, bool waits) = 0;

  /// The lowest that no task of any run has.
  [[nodiscard]] virtual std::uint32_t take_slot() = 0;
  virtual void return_slot(std::uint32_t slot) = 0;
};

}  // namespace tgrun
