#pragma once

#include "runtime/base/io/file.hpp"
#include "runtime/machine/store/slot_pool.hpp"

namespace tgrun {

// A setup runs once for all slots, so what it has downloaded into its tools' caches, such as a browser or the
// crates of `cargo fetch`, is handed on to those of the other steps.

/// Before a setup runs with these caches. If it is cut short, its credentials may stay in them.
[[nodiscard]] Result<> withhold_caches(const SlotPool::Lease& setups);

/// Once it has succeeded: adds to the caches of executors and checks what they lack or have older. Steps may
/// be using them: each new folder appears whole, and no link there is followed.
[[nodiscard]] Result<> hand_on_caches(const SlotPool::Lease& setups, const SlotPool& pool);

/// Hands on again what earlier setups have left, since a step may have emptied a cache.
void refill_caches(const SlotPool& pool);

}  // namespace tgrun
