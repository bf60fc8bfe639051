#pragma once

#include <string>

#include "messages/step_result.hpp"

namespace tgrun {

/// How a worker stands with a provider that has turned it away since its last finished step.
struct ProviderWait {
  Timestamp since;
  Timestamp until;
  int faults = 0;            ///< Steps that were turned away together count once.
  bool is_hopeless = false;  ///< `max_wait` has passed, or would before the provider takes it again.
  bool is_shut_out = false;  ///< Hopeless for want of a key or of credit.
  std::string cause;

  [[nodiscard]] bool holds_at(Timestamp now) const { return is_hopeless || now < until; }

  /// The wait after one more fault. `chance` is any number that differs between faults, and gives the jitter.
  void extend(const Fault& fault, Timestamp step_started, Timestamp now, Duration max_wait,
              std::uint64_t chance);
  /// After a fault that no wait mends.
  void shut_out(const Fault& fault, Timestamp now);
};

}  // namespace tgrun
