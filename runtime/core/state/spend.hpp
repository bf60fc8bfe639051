#pragma once

#include <optional>
#include <vector>

#include "runtime/core/state/attempt.hpp"

namespace tgrun {

/// What workers used: in failed, lost and running steps too.
class Spend {
 public:
  void add(const StepRecord& step);
  void add(const Attempt& attempt);
  void add(const std::vector<Attempt>& attempts);
  void add_planning(const std::optional<Usage>& usage) { planners_.add(usage); }

  /// The share of the executors, or of the reviewers.
  [[nodiscard]] Spend of(Role role) const;
  [[nodiscard]] Spend of_planning() const;

  /// Nothing unless every worker reported its cost: a part of a bill is not the bill.
  [[nodiscard]] std::optional<double> cost_usd() const;

  /// The sum of what was reported; nothing if nothing was.
  [[nodiscard]] std::optional<Usage> reported() const;

  /// The part of the known cost that subscriptions cover.
  [[nodiscard]] double notional_usd() const {
    return executors_.notional_usd + reviewers_.notional_usd + planners_.notional_usd;
  }

 private:
  struct Share {
    std::optional<Usage> total;
    double notional_usd = 0;
    bool is_whole = true;

    void add(const std::optional<Usage>& usage);
  };

  Share executors_;
  Share reviewers_;
  Share planners_;
};

/// "$0.42", "at least $0.42" or "cost unknown"; empty where no worker has reported anything.
[[nodiscard]] std::string describe_cost(const Spend& spend);

/// "$0.42, 1200 tokens", or empty where no worker has reported anything.
[[nodiscard]] std::string describe_spend(const Spend& spend);

}  // namespace tgrun
