#include "actors/task.hpp"

#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

Task::Task(caf::actor_config& config, std::shared_ptr<const StepContext> context, LanderHandle lander,
           TaskOwner owner)
    : Actor(config), context_(std::move(context)), lander_(std::move(lander)), owner_(std::move(owner)) {}

Task::behavior_type Task::make_behavior() {
  on_exit_signal([this](caf::actor_id source, const caf::error& reason) {
    if (child_ && source == child_.id()) {
      on_child_exit(reason);
    } else if (reason) {  // A normal exit is that of an earlier child.
      stop();
    }
  });
  on_down([this](caf::actor_id /*lander*/, const caf::error& /*reason*/) {
    quit(caf::sec::request_receiver_down);
  });
  return {[this](TaskOrder& order) {
            const Dispatch& dispatch = dispatch_of(order);
            step_ = {dispatch.task, dispatch.role, dispatch.id};
            std::visit([this](auto& any) { start(std::move(any)); }, order);
          },
          [this](CutShort cut) {
            stop_checkpoint_.request_stop();
            if (child_) tell(child_, cut);
          },
          [this](CallDecided& decided) {
            if (executor_) tell(executor_, std::move(decided));
          },
          [this](StepNews& news) {
            if (step_) tell(owner_, NewsReport{step_->task, std::move(news)});
          },
          [this](Report<ExecutorResult>& report) { on_report(std::move(report)); },
          [this](Report<CheckResult>& report) { on_report(std::move(report)); },
          [this](Report<ReviewResult>& report) { on_report(std::move(report)); },
          [this](Report<CommitResult>& report) {
            demonitor(lander_.address());
            on_report(std::move(report));
          }};
}

void Task::on_exit() {
  stop_checkpoint_.request_stop();
  dismiss_child();
  context_.reset();
  lander_ = nullptr;
  owner_ = nullptr;
}

template <class Child>
auto Task::spawn_child() {
  dismiss_child();
  auto child = spawn<Child, caf::linked + caf::lazy_init>(context_, typename Child::Owner(self()));
  child_ = child;
  return child;
}

/// A gate that was red, or is no longer needed, still holds its slot.
void Task::dismiss_child() {
  dismiss(child_);
  child_ = nullptr;
  executor_ = nullptr;
  gate_ = nullptr;
}

void Task::start(CheckpointOrder order) {
  dismiss_child();
  stop_checkpoint_ = {};
  const StopTokens stop{stop_checkpoint_.get_token(), context_->kill};
  context_->brief->post([self = self(), context = context_, order = std::move(order), stop] {
    tell(self, report_of(guarded([&] { return context->workspace->checkpoint(order, stop); }), stop));
  });
}

void Task::start(ExecutorOrder order) {
  executor_ = spawn_child<Executor>();
  tell(executor_, std::move(order));
}

void Task::start(GateOrder order) {
  if (gate_ && order.position > 0) {
    tell(gate_, NextCheck{std::move(order.dispatch), order.position});
    return;
  }
  gate_ = spawn_child<Gate>();
  tell(gate_, std::move(order));
}

void Task::start(ReviewOrder order) {
  tell(spawn_child<Reviewer>(), std::move(order));
}

void Task::start(std::variant<MergeOrder, LandOrder> order) {
  dismiss_child();
  monitor(lander_);
  tell(lander_, LandingRequest{std::move(order), self()});
}

template <class Outcome>
void Task::on_report(Report<Outcome> report) {
  if (const auto* outcome = std::get_if<Outcome>(&report.end)) {
    StepResult result = outcome->for_the_log();
    result.usage = report.usage;
    close_step(StepFinished{step_->role, step_->dispatch, std::move(result)});
  } else if (const auto* fault = std::get_if<Fault>(&report.end)) {
    lose_step(*fault, report.usage);
  } else {
    close_step(std::get<Error>(report.end));
  }
}

void Task::lose_step(Fault fault, std::optional<Usage> usage) {
  constexpr std::size_t max_cause_bytes = 500;
  fault.cause = headline(fault.cause, max_cause_bytes);
  close_step(StepLost{step_->role, step_->dispatch, std::move(fault), usage});
}

void Task::close_step(StepEnd end) {
  tell(owner_, StepReport{step_->task, step_->dispatch, std::move(end)});
  step_.reset();
  if (is_stopping_) quit();
}

void Task::on_child_exit(const caf::error& reason) {
  child_ = nullptr;
  dismiss_child();
  if (reason) {
    quit(reason);
  } else if (step_) {
    lose_step({.cause = told_to_stop}, std::nullopt);  // It was gone before the order reached it.
  }
}

void Task::stop() {
  is_stopping_ = true;
  stop_checkpoint_.request_stop();
  step_ ? dismiss(child_) : quit();
}

}  // namespace tgrun
