#include "runtime/attempt/steps/perform.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

#include "runtime/base/concurrency/guarded.hpp"

namespace tgrun {
namespace {

class Performance : public std::enable_shared_from_this<Performance> {
 public:
  Performance(std::unique_ptr<Step> step, StepThreads threads, StopTokens stop, StepListeners listeners)
      : listeners_(std::move(listeners)),
        step_(std::move(step)),
        threads_(threads),
        stop_(std::move(stop)),
        pass_stop_on_(stop_.terminate, [this] { ender_.request_stop(); }) {}

  void begin() {
    if (step_->is_quick()) {
      prepare();
    } else {
      (step_->is_in_process() ? threads_.lasting : threads_.brief)->post([self = shared_from_this()] {
        self->prepare();
      });
    }
  }

  void look_soon() {
    if (is_running_ && !look_is_due_.exchange(true))
      threads_.brief->post([self = shared_from_this()] { self->look(); });
  }

  void decide_soon(CallDecided decided) {
    threads_.brief->post([self = shared_from_this(), decided = std::move(decided)] {
      const std::scoped_lock lock(self->mutex_);
      if (self->is_running_ && !guarded([&] { return self->step_->hear(decided); }))
        self->ender_.request_stop();
    });
  }

 private:
  void prepare() {
    auto start = guarded([&] { return step_->prepare(stop_); });
    if (!start) {
      fail(start.error());
    } else if (auto* end = std::get_if<StepEnd>(&*start)) {
      finish(std::move(*end));
    } else {
      report_news();
      is_running_ = true;
      std::holds_alternative<ProcessSpec>(*start) ? launch(std::get<ProcessSpec>(*start))
                                                  : call(std::get<Step::InProcess>(*start));
    }
  }

  void launch(ProcessSpec& spec) {
    if (spec.job) {
      spec.job->on_start = [this](std::string node, std::string job) {
        const std::scoped_lock lock(mutex_);
        step_->note_start();
        listeners_.news(StepPlaced{step_->dispatch(), std::move(node), std::move(job)});
      };
    }
    threads_.launcher->launch(
        spec, {ender_.get_token(), stop_.kill}, [self = shared_from_this()](const ProcessResult& result) {
          self->step_->is_quick() ? self->conclude(result)
                                  : self->threads_.brief->post([self, result] { self->conclude(result); });
        });
  }

  void call(const Step::InProcess& work) {
    if (!ender_.stop_requested()) work(ender_.get_token());
    conclude({.end = ender_.stop_requested() ? ProcessResult::End::stopped : ProcessResult::End::ran});
  }

  void look() {
    const std::scoped_lock lock(mutex_);
    look_is_due_ = false;
    if (!is_running_) return;
    // An error comes up again at the conclusion.
    if (!guarded([&] { return step_->look(); }).value_or(false)) ender_.request_stop();
    report_usage();
    report_news();
  }

  void report_usage() {
    if (const auto usage = step_->usage(); usage && usage != std::exchange(reported_, usage))
      listeners_.news(StepUsage{step_->dispatch(), *usage});
  }

  void report_news() {
    for (StepNews& news : step_->take_news()) listeners_.news(std::move(news));
  }

  void conclude(const ProcessResult& process) {
    using enum ProcessResult::End;
    const std::scoped_lock lock(mutex_);
    is_running_ = false;
    if (process.end == mishap || process.end == output_lost) {
      fail({process.end == mishap ? Error::Kind::bad_input : Error::Kind::cannot_go_on, process.cause});
      return;
    }
    auto end = guarded(
        [&] { return process.end == ran ? step_->conclude(process) : step_->conclude_stopped(process); });
    if (stop_.terminate.stop_requested()) report_usage();  // The end may find nobody left to hear it.
    end ? finish(std::move(*end)) : fail(end.error());
  }

  void fail(const Error& error) {
    // Whatever fails after a stop, such as a git call, fails because of it.
    const bool stops_the_run = error.kind == Error::Kind::cannot_go_on && !stop_.terminate.stop_requested();
    finish(stops_the_run ? error : step_->lost({.cause = error.message}));
  }

  void finish(StepEnd end) {
    step_->clean_up();
    listeners_.done(std::move(end));
  }

  StepListeners listeners_;  // First, since it keeps alive what the step points to.
  std::unique_ptr<Step> step_;
  StepThreads threads_;
  StopTokens stop_;
  std::stop_source ender_;
  std::stop_callback<std::function<void()>> pass_stop_on_;
  std::mutex mutex_;
  std::atomic<bool> is_running_ = false;
  std::atomic<bool> look_is_due_ = false;
  std::optional<Usage> reported_;
};

}  // namespace

StepControls perform(std::unique_ptr<Step> step, StepThreads threads, StopTokens stop,
                     StepListeners listeners) {
  const auto performance =
      std::make_shared<Performance>(std::move(step), threads, std::move(stop), std::move(listeners));
  performance->begin();
  const std::weak_ptr weak = performance;
  return {.look =
              [weak] {
                if (const auto alive = weak.lock()) alive->look_soon();
              },
          .decide =
              [weak](CallDecided decided) {
                if (const auto alive = weak.lock()) alive->decide_soon(std::move(decided));
              }};
}

}  // namespace tgrun
