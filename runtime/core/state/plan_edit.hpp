#pragma once

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// What a new plan means for the work that a run has done under its old one.
struct PlanEdit {
  enum class Effect : std::uint8_t {
    none,
    regate,  ///< Only its checks changed: the work stays, and is checked again.
    redo     ///< Its work changed, or that of a task it depends on.
  };

  TaskGraph graph;
  PerTask<Contract> contracts;
  PerTask<Effect> effects;

  /// Fails for a plan whose dependencies are missing or form a cycle.
  [[nodiscard]] static Result<PlanEdit> between(const RunState& state, const Plan& plan);
};

}  // namespace tgrun
