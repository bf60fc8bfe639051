#pragma once

#include <deque>

#include "actors/actor.hpp"
#include "messages/rebuild.hpp"
#include "runtime/attempt/steps/conclusion.hpp"

namespace tgrun {

/// An order of a task's, and where to report.
struct LandingRequest {
  std::variant<MergeOrder, LandOrder> order;
  Takes<Report<CommitResult>> task;
};

/// It comes only while no task is at work.
struct RebuildRequest {
  RebuildOrder order;
  Takes<RebuildReport> orchestrator;
};

using LanderHandle = Takes<LandingRequest, Report<CommitResult>, RebuildRequest>;

/// The one writer of a live run's branch: it makes candidates and moves the tip, for one task at a time. It
/// never drops a request or stops one half way, so a tip that has moved is always reported.
class Lander final : public Actor<LanderHandle> {
 public:
  Lander(caf::actor_config& config, std::shared_ptr<const StepContext> context)
      : Actor(config), context_(std::move(context)) {}

  [[nodiscard]] const char* name() const override { return "lander"; }
  behavior_type make_behavior() override;
  void on_exit() override;

 private:
  void start_first();

  std::shared_ptr<const StepContext> context_;
  std::deque<LandingRequest> requests_;  ///< The first is under way.
};

}  // namespace tgrun
