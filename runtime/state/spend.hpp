#pragma once

#include <optional>

#include "runtime/state/attempt.hpp"

namespace tgrun {

/// What workers used, summed over the steps that have ended: failed and lost ones too.
class Spend {
 public:
  void add(const StepRecord& step);
  void add(const Attempt& attempt);
  void add(const std::vector<Attempt>& attempts);

  /// Nothing unless every worker reported its cost: a part of a bill is not the bill.
  [[nodiscard]] std::optional<double> cost_usd() const { return is_whole_ ? total_.cost_usd : std::nullopt; }

  /// The sum of what was reported; nothing if nothing was.
  [[nodiscard]] std::optional<Usage> reported() const { return any_ ? std::optional(total_) : std::nullopt; }

 private:
  Usage total_;
  bool any_ = false;
  bool is_whole_ = true;
};

}  // namespace tgrun
