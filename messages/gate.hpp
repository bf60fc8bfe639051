#pragma once

#include "messages/dispatch.hpp"

namespace tgrun {

struct GateCheck {
  Check check;
  std::optional<TaskIndex> owner;  ///< The other task whose check it is.
};

/// A list of checks for one tree, and the one to begin with. Each check is a dispatch of its own in the log.
struct GateOrder {
  Dispatch dispatch;
  std::vector<GateCheck> checks;
  std::size_t position = 0;

  [[nodiscard]] const Check& check() const { return checks.at(position).check; }
  /// Whether that check goes on in the tree of the one before it. Another task's checks get a clean one.
  [[nodiscard]] bool shares_tree(std::size_t at) const {
    return at > 0 && at < checks.size() && checks[at].owner == checks[at - 1].owner;
  }

  /// The dispatch as one of the checks sees it.
  [[nodiscard]] Dispatch dispatch_for(const GateCheck& listed) const {
    Dispatch own = dispatch;
    own.owner = listed.owner;
    own.timeout = listed.check.timeout.value_or(own.owner_spec().timeout.value_or(default_step_timeout));
    own.hides_item = !own.plan->gives_item_to(own.owner_spec(), listed.check);
    return own;
  }
};

/// For a gate that has its list already: the next check, or the same again if that was lost.
struct NextCheck {
  Dispatch dispatch;
  std::size_t position = 0;
};

struct CheckResult {
  Completed completed;  ///< Both streams are in `output`, in their order.
  std::optional<TestCounts> tests;
  bool is_beyond_work = false;

  [[nodiscard]] StepResult for_the_log() const {
    StepResult result = completed.for_the_log();
    result.tests = tests;
    result.is_beyond_work = is_beyond_work;
    return result;
  }
};

}  // namespace tgrun
