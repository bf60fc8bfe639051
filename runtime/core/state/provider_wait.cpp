#include "runtime/core/state/provider_wait.hpp"

#include <algorithm>

namespace tgrun {

void ProviderWait::extend(const Fault& fault, Timestamp step_started, Timestamp now, Duration max_wait,
                          std::uint64_t chance) {
  constexpr Duration first_pause = std::chrono::seconds(1);
  constexpr int max_doublings = 8;
  if (faults == 0) since = now;
  if (step_started >= until) ++faults;
  const Duration pause = first_pause * (1 << std::clamp(faults - 1, 0, max_doublings));
  const Duration jitter(static_cast<Duration::rep>(chance % static_cast<std::uint64_t>(pause.count() / 2)));
  const Duration asked = fault.retry_after.value_or(Duration());
  const Timestamp deadline = since + max_wait;
  is_hopeless |= now + asked >= deadline;
  // The last try comes at the deadline.
  until = std::max({until, now + asked, std::min(now + std::max(pause, asked) + jitter, deadline)});
  if (!is_shut_out) cause = fault.cause;
}

void ProviderWait::shut_out(const Fault& fault, Timestamp now) {
  is_hopeless = is_shut_out = true;
  until = std::max(until, now);
  cause = fault.cause;
}

}  // namespace tgrun
