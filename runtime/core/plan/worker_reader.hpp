#pragma once

#include "messages/worker_spec.hpp"
#include "runtime/core/plan/fields.hpp"

namespace tgrun {

/// An entry of `workers`.
[[nodiscard]] WorkerSpec read_worker(const Field& entry);

[[nodiscard]] Price read_price(const Field& field);

}  // namespace tgrun
