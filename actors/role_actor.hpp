#pragma once

#include "actors/actor.hpp"
#include "runtime/attempt/steps/step.hpp"
#include "runtime/base/concurrency/guarded.hpp"

namespace tgrun {

// What a role's own jobs, its runner and its timer tell it.

/// The files are ready, and the runner is being started.
struct Prepared {
  std::shared_ptr<Runner> runner;
  bool needs_watching = false;
};
struct Tick {};
/// The runner is over and none of its processes lives, or there was none to start.
struct Ended {
  Result<ProcessResult> process;
};

/// The messages that every role takes, and its own.
template <class Outcome, class... Own>
using RoleHandle = Takes<Own..., Prepared, StepNews, Tick, Observation, CutShort, Ended, Report<Outcome>>;

/// Nothing that fails after a stop is the store's fault: a git call, say, fails because of it.
template <class Outcome>
[[nodiscard]] Report<Outcome> report_of(Result<Outcome> outcome, const StopTokens& stop) {
  if (outcome) return {std::move(*outcome)};
  if (outcome.error().kind == Error::Kind::cannot_go_on && !stop.terminate.stop_requested())
    return {outcome.error()};
  return {Fault{.cause = outcome.error().message}};
}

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
    if (runner_)
      context_->brief->post([step = step_, runner = std::move(runner_)] {});  // Its end removes files.
    step_.reset();
    context_.reset();
    owner_ = nullptr;
  }

 protected:
  /// The shared handlers, and the role's own.
  template <class... Own>
  [[nodiscard]] Handle::behavior_type handlers(Own... own) {
    return {std::move(own)...,
            [this](Prepared& prepared) {
              runner_ = std::move(prepared.runner);
              is_watching_ = prepared.needs_watching;
              tick_soon();
            },
            [this](StepNews& news) { hear(std::move(news)); },
            [this](Tick /*tick*/) { look(); },
            [this](Observation& seen) { on_observation(std::move(seen)); },
            [this](CutShort /*cut*/) { cut_short(); },
            [this](Ended& ended) {
              is_watching_ = false;
              ended_ = std::move(ended);
              if (!is_looking_) conclude();
            }};
  }

  /// Prepares and launches. A callback keeps its thread for as long as it likes.
  void begin(Order order, Dispatch dispatch, bool is_callback, std::shared_ptr<Lease> lease = {}) {
    order_ = std::make_shared<const Order>(std::move(order));
    step_ = std::make_shared<Step>(std::move(dispatch), context_, std::move(lease));
    stop_step_ = {};
    stop_runner_ = {};
    const StopTokens runners{stop_runner_.get_token(), context_->kill};
    (is_callback ? context_->lasting : context_->brief)
        ->post([self = this->self(), order = order_, step = step_, stop = stop(), runners] {
          auto preparation = guarded([&] { return prepare(*order, *step, stop); });
          if (!preparation) {
            tell(self, Ended{std::unexpected(preparation.error())});
            return;
          }
          if (preparation->briefed) tell(self, StepNews(std::move(*preparation->briefed)));
          const std::shared_ptr<Runner> runner = std::move(preparation->runner);
          tell(self, Prepared{runner, runner->needs_watching()});
          // The step holds the run open until its processes are gone, even if this actor is.
          runner->start(runners,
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
    tell(owner_, std::move(report));
    return std::exchange(step_, nullptr)->lease();
  }

  [[nodiscard]] bool is_dismissed() const { return is_dismissed_; }
  [[nodiscard]] const Order& order() const { return *order_; }

 private:
  [[nodiscard]] StopTokens stop() const { return {stop_step_.get_token(), context_->kill}; }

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
    context_->brief->post([self = this->self(), step = step_, runner = runner_,
                           updates = std::exchange(updates_, {})]() mutable {
      // An error comes up again at the conclusion.
      auto seen = guarded([&] { return runner->look(updates); }).value_or(Observation{.must_end = true});
      runner.reset();
      tell(self, std::move(seen));
    });
  }

  void on_observation(Observation seen) {
    is_looking_ = false;
    if (seen.must_end) stop_runner_.request_stop();
    for (StepNews& news : seen.news) hear(std::move(news));
    if (usage_ != told_usage_) tell(owner_, StepNews(StepUsage{step_->dispatch().id, *usage_}));
    told_usage_ = usage_;
    ended_ ? conclude() : tick_soon();
  }

  void conclude() {
    context_->brief->post([self = this->self(), order = order_, step = step_, runner = std::move(runner_),
                           ended = *std::exchange(ended_, std::nullopt), stop = stop(),
                           keeps_after_result = keeps_lease(true),
                           keeps_after_loss = keeps_lease(false)]() mutable {
      Report<Outcome> report = judge_end(*order, *step, runner.get(), ended, stop);
      runner.reset();
      const bool has_result = std::holds_alternative<Outcome>(report.end);
      if (!has_result && step->lease()) step->lease()->save_unfinished_work();
      if (!(has_result ? keeps_after_result : keeps_after_loss)) step->drop_lease();
      tell(self, std::move(report));
    });
  }

  static Report<Outcome> judge_end(const Order& order, Step& step, Runner* runner, const Ended& ended,
                                   const StopTokens& stop) {
    using enum ProcessResult::End;
    std::optional<Fault> fault;
    auto outcome = guarded([&]() -> Result<Outcome> {
      const ProcessResult process = TGRUN_TRY(ended.process);
      if (process.end == mishap) return bad_input(process.cause);
      if (process.end == output_lost) return cannot_go_on(process.cause);
      Reply reply = TGRUN_TRY(runner->finish(process));
      fault = reply.fault;
      return fault ? Outcome() : judge(order, step, std::move(reply), stop);
    });
    Report<Outcome> report = fault ? Report<Outcome>{*fault} : report_of(std::move(outcome), stop);
    if (runner != nullptr) {
      report.usage = runner->usage();
    } else if constexpr (requires { order.worker; }) {
      if (!order.worker.name.empty()) report.usage = Usage{.cost_usd = 0};  // It never started.
    }
    return report;
  }

  std::shared_ptr<const StepContext> context_;
  Owner owner_;
  std::shared_ptr<const Order> order_;
  std::shared_ptr<Step> step_;  ///< Null between two dispatches.
  std::shared_ptr<Runner> runner_;
  std::stop_source stop_step_{std::nostopstate};
  std::stop_source stop_runner_{
      std::nostopstate};  ///< Also for one that is stuck, whose step is then judged as usual.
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
