#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "messages/events.hpp"
#include "messages/plan.hpp"

namespace tgrun {

/// Keeps a fan-out from calling its owner once for each item. The first item that fails, or that waits for
/// something, stands for those that do the same, until somebody has acted on one of the items.
class ItemNotices {
 public:
  explicit ItemNotices(const Plan& plan) { learn(plan); }

  /// Takes each event, in order.
  void note(const Event& event);
  /// For a notable event: whether no notice stands for it yet. From then on, one does.
  [[nodiscard]] bool is_first(const Event& event);
  /// Empty for a task that is no item.
  [[nodiscard]] std::string fan_out_of(std::string_view task) const;

 private:
  void learn(const Plan& plan);

  std::map<std::string, std::string, std::less<>> fan_out_by_task_;
  std::map<std::string, std::set<std::string_view>, std::less<>> told_;  ///< Types of events, by fan-out.
};

}  // namespace tgrun
