#pragma once

#include "actors/step_actor.hpp"

namespace tgrun {

using TaskHandle = Takes<StepOrder, StepReport, CutShort, LookDue, CallDecided>;

/// A started task. It runs each step that it is ordered to in a linked actor, so that a crash of either ends
/// both and the orchestrator, which only monitors, sees one death.
class TaskActor final : public Actor<TaskHandle> {
 public:
  TaskActor(caf::actor_config& config, std::weak_ptr<TaskScope> scope, ReportTaker orchestrator);

  [[nodiscard]] const char* name() const override { return "task"; }
  behavior_type make_behavior() override;
  void on_exit() override;

 private:
  std::weak_ptr<TaskScope> scope_;
  ReportTaker orchestrator_;
  StepHandle step_;
};

}  // namespace tgrun
