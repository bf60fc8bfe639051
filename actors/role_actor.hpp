#pragma once

#include "actors/actor.hpp"
#include "runtime/attempt/steps/conclusion.hpp"

namespace tgrun {

// What a role's own jobs, its runner and its timer tell it.

/// The files are ready, and a runner that needs watching is being started. A plain command needs none.
struct Prepared {};
struct Tick {};
/// The runner is over and none of its processes lives, or there was none to start.
struct Ended {
  Result<ProcessResult> process;
};

/// The messages that every role takes, and its own.
template <class Outcome, class... Own>
using RoleHandle = Takes<Own..., Prepared, StepNews, Tick, Observation, CutShort, Ended, Report<Outcome>>;

/// The sequence that Executor, Gate and Reviewer share: prepare, launch, watch, judge, report. The role's
/// rules are the overloads of `prepare` and `judge` for its Order.
///
/// Each of those blocks, so it is a job on another thread, which answers by message. One job at a time has
/// the step. An exit ends the runner, and the actor quits after its report.
template <class Handle, class Order, class Outcome>
class RoleActor : public Actor<Handle> {
 public:
  using Owner = Takes<StepNews, Report<Outcome>>;

  RoleActor(caf::actor_config& config, std::shared_ptr<const StepContext> context, Owner owner)
      : Actor<Handle>(config), context_(std::move(context)), owner_(std::move(owner)) {
    this->on_exit_signal([this](caf::actor_id /*source*/, const caf::error& /*reason*/) {
      is_dismissed_ = true;
      step_ ? cut_short() : this->quit();
    });
  }

  void on_exit() override {
    cut_short();
    step_.reset();
    context_.reset();
    owner_ = nullptr;
  }

 protected:
  /// The shared handlers, and the role's own.
  template <class... Own>
  [[nodiscard]] Handle::behavior_type handlers(Own... own) {
    return {std::move(own)...,
            [this](Prepared /*prepared*/) {
              is_watching_ = true;
              tick_soon();
            },
            [this](StepNews& news) { hear(std::move(news)); },
            [this](Tick /*tick*/) { look(); },
            [this](Observation& seen) { on_observation(std::move(seen)); },
            [this](CutShort /*cut*/) { cut_short(); },
            [this](Ended& ended) {
              is_watching_ = false;
              ended_ = std::move(ended);
              if (!is_looking_) judge_end();
            }};
  }

  /// Prepares and launches. A callback keeps its thread for as long as it likes.
  void begin(Order order, Dispatch dispatch, bool is_callback, std::shared_ptr<Lease> lease = {}) {
    order_ = std::make_shared<const Order>(std::move(order));
    step_ = make_step(std::move(dispatch), std::move(lease));
    stop_step_ = {};
    stop_runner_ = {};
    Background& threads = is_callback ? *context_->lasting : *context_->brief;
    threads.post([self = this->self(), order = order_, step = step_, stop = tokens(stop_step_),
                  stop_runner = tokens(stop_runner_)] {
      auto runner = guarded([&] { return prepare(*order, *step, stop); });
      if (!runner) {
        tell(self, Ended{std::unexpected(runner.error())});
        return;
      }
      step->runner = std::move(*runner);
      if (step->briefed) tell(self, StepNews(*step->briefed));
      if (step->runner->needs_watching()) tell(self, Prepared{});
      // The step holds the run open until its processes are gone, even if this actor is.
      step->runner->start(stop_runner,
                          {[self](StepNews news) { tell(self, std::move(news)); },
                           [self, step](ProcessResult process) { tell(self, Ended{std::move(process)}); }});
    });
  }

  /// Whether the step's files stay leased for another after this end.
  [[nodiscard]] virtual bool keeps_lease(bool /*has_result*/) const { return false; }

  void pass_on(CallDecided decided) { updates_.decisions.push_back(std::move(decided)); }

  /// Tells the owner, and gives any lease that the step has kept.
  std::shared_ptr<Lease> report(Report<Outcome> report) {
    if (!report.usage) report.usage = usage_;
    report.dispatch = step_->dispatch().id;
    tell(owner_, std::move(report));
    return std::exchange(step_, nullptr)->lease();
  }

  [[nodiscard]] bool is_dismissed() const { return is_dismissed_; }
  [[nodiscard]] const Order& order() const { return *order_; }

 private:
  [[nodiscard]] StopTokens tokens(const std::stop_source& source) const {
    return {source.get_token(), context_->kill};
  }

  /// This actor lets go of the step last, or if it is killed the launcher's thread does. Neither may clear
  /// away a runner or a sandbox's files itself. The next step need not wait for that, but it does need the
  /// slot.
  [[nodiscard]] std::shared_ptr<Step> make_step(Dispatch dispatch, std::shared_ptr<Lease> lease) const {
    return {new Step(std::move(dispatch), context_, std::move(lease)), [](Step* step) {
              const auto destroy = [step] { std::default_delete<Step>()(step); };
              if (!step->runner) step->drop_lease();
              step->runner || step->is_sandboxed() ? step->context()->brief->post(destroy) : destroy();
            }};
  }

  void cut_short() {
    stop_step_.request_stop();
    stop_runner_.request_stop();
  }

  /// A callback may tell its usage at any rate, so that waits for the next tick.
  void hear(StepNews news) {
    if (const auto* used = std::get_if<StepUsage>(&news)) {
      usage_ = used->usage;
      return;
    }
    updates_.has_left_queue |= std::holds_alternative<StepPlaced>(news);
    tell(owner_, std::move(news));
  }

  void tick_soon() {
    if (is_watching_ && !std::exchange(is_tick_due_, true)) this->remind(Duration(100), Tick{});
  }

  void look() {
    is_tick_due_ = false;
    if (!is_watching_) return;
    is_looking_ = true;
    context_->brief->post([self = this->self(), step = step_, updates = std::exchange(updates_, {})] {
      // An error comes up again at the conclusion.
      tell(self,
           guarded([&] { return step->runner->look(updates); }).value_or(Observation{.must_end = true}));
    });
  }

  void on_observation(Observation seen) {
    is_looking_ = false;
    if (seen.must_end) stop_runner_.request_stop();
    for (StepNews& news : seen.news) hear(std::move(news));
    if (usage_ != told_usage_) tell(owner_, StepNews(StepUsage{step_->dispatch().id, *usage_}));
    told_usage_ = usage_;
    ended_ ? judge_end() : tick_soon();
  }

  void judge_end() {
    context_->brief->post([self = this->self(), order = order_, step = step_,
                           ended = *std::exchange(ended_, std::nullopt), stop = tokens(stop_step_),
                           keeps_after_result = keeps_lease(true), keeps_after_loss = keeps_lease(false)] {
      Report<Outcome> report = conclude<Outcome>(*order, *step, ended.process, stop);
      if (!(std::holds_alternative<Outcome>(report.end) ? keeps_after_result : keeps_after_loss))
        step->drop_lease();
      tell(self, std::move(report));
    });
  }

  std::shared_ptr<const StepContext> context_;
  Owner owner_;
  std::shared_ptr<const Order> order_;
  std::shared_ptr<Step> step_;  ///< Null between two dispatches.
  std::stop_source stop_step_{std::nostopstate};
  /// Also for a runner that is stuck, whose step is then judged as usual.
  std::stop_source stop_runner_{std::nostopstate};
  Updates updates_;
  std::optional<Ended> ended_;  ///< Until a look has given the step back.
  std::optional<Usage> usage_;
  std::optional<Usage> told_usage_;
  bool is_watching_ = false;
  bool is_tick_due_ = false;
  bool is_looking_ = false;
  bool is_dismissed_ = false;
};

}  // namespace tgrun
