#include "runtime/core/state/fallback.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/duration.hpp"

namespace tgrun {
namespace {

/// From when the worker can take a step.
Timestamp free_from(const RunState& state, const std::string& worker, Timestamp now) {
  const ProviderWait* wait = state.wait_of(worker);
  if (wait == nullptr) return now;
  return wait->is_hopeless ? Timestamp::max() : std::max(wait->until, now);
}

}  // namespace

std::string available_worker(const RunState& state, const std::string& worker, Timestamp now) {
  if (state.wait_of(worker) == nullptr) return worker;
  const auto names = state.plan->with_fallbacks(worker);
  return *std::ranges::min_element(names, {},
                                   [&](const std::string& name) { return free_from(state, name, now); });
}

std::optional<Timestamp> next_return(const RunState& state, const std::string& worker, Timestamp now) {
  std::optional<Timestamp> first;
  for (const std::string& name : state.plan->with_fallbacks(worker)) {
    const ProviderWait* wait = state.wait_of(name);
    if (wait == nullptr) break;
    if (!wait->is_hopeless) first = std::min(first.value_or(wait->until), wait->until);
    if (!wait->holds_at(now)) break;
  }
  return first;
}

bool is_dispensable(const Plan& plan, const std::string& worker) {
  return std::ranges::any_of(plan.workers, [&](const WorkerSpec& any) {
    return !any.fallback.empty() && (any.name == worker || any.fallback == worker);
  });
}

std::string describe_hopeless_wait(const RunState& state, const std::string& worker) {
  const std::string max_wait = format_duration(state.plan->max_wait.value_or(default_max_wait));
  std::vector<std::string> causes;
  for (const std::string& name : state.plan->with_fallbacks(worker)) {
    const ProviderWait& wait = *state.wait_of(name);
    causes.push_back(wait.is_shut_out
                         ? wait.cause
                         : fmt::format("the provider of {} will not take it within max_wait, {}: {}", name,
                                       max_wait, wait.cause));
  }
  return fmt::to_string(fmt::join(causes, "; and "));
}

}  // namespace tgrun
