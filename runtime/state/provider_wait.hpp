#pragma once

#include <optional>
#include <string>

#include "messages/step_result.hpp"

namespace tgrun {

/// How a worker stands with a provider that has turned it away since its last finished step.
struct ProviderWait {
  Timestamp since;
  Timestamp until;
  int faults = 0;            ///< Steps that were turned away together count once.
  bool is_hopeless = false;  ///< `max_wait` has passed, or would before the provider takes it again.
  std::string cause;

  /// The wait after one more fault. `chance` is any number that differs between faults, and gives the jitter.
  void extend(const Fault& fault, Timestamp step_started, Timestamp now, Duration max_wait,
              std::uint64_t chance);
};

}  // namespace tgrun
