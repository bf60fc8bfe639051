#include "runtime/steps/perform.hpp"

#include <exception>

namespace tgrun {
namespace {

class Performance : public std::enable_shared_from_this<Performance> {
 public:
  Performance(std::unique_ptr<Step> step, Launcher& launcher, Background& background, StopTokens stop,
              std::function<void(StepEnd)> done)
      : done_(std::move(done)),
        step_(std::move(step)),
        launcher_(&launcher),
        background_(&background),
        stop_(std::move(stop)) {}

  void begin() {
    background_->post([self = shared_from_this()] { self->prepare(); });
  }

 private:
  void prepare() {
    const auto start = guarded([&] { return step_->prepare(stop_); });
    if (!start) {
      fail(start.error());
    } else if (const auto* spec = std::get_if<ProcessSpec>(&*start)) {
      launcher_->launch(*spec, stop_, [self = shared_from_this()](const ProcessResult& result) {
        self->background_->post([self, result] { self->conclude(result); });
      });
    } else {
      finish(std::get<StepEnd>(*start));
    }
  }

  void conclude(const ProcessResult& process) {
    using enum ProcessResult::End;
    switch (process.end) {
      case stopped: fail({Error::Kind::bad_input, "it was told to stop"}); return;
      case mishap: fail({Error::Kind::bad_input, process.cause}); return;
      case output_lost: fail({Error::Kind::cannot_go_on, process.cause}); return;
      case ran: break;
    }
    auto end = guarded([&] { return step_->conclude(process); });
    end ? finish(std::move(*end)) : fail(end.error());
  }

  void fail(const Error& error) {
    // Whatever fails after a stop, such as a git call, fails because of it.
    const bool stops_the_run = error.kind == Error::Kind::cannot_go_on && !stop_.terminate.stop_requested();
    finish(stops_the_run ? error : step_->lost(error.message));
  }

  void finish(StepEnd end) {
    step_->clean_up();
    done_(std::move(end));
  }

  /// An exception loses one step, as it would in an actor.
  template <class Work>
  static std::invoke_result_t<Work> guarded(const Work& work) {
    try {
      return work();
    } catch (const std::exception& exception) {
      return bad_input(std::string("internal error: ") + exception.what());
    }
  }

  std::function<void(StepEnd)> done_;  // First, since it keeps alive what the step points to.
  std::unique_ptr<Step> step_;
  Launcher* launcher_;
  Background* background_;
  StopTokens stop_;
};

}  // namespace

void perform(std::unique_ptr<Step> step, Launcher& launcher, Background& background, StopTokens stop,
             std::function<void(StepEnd)> done) {
  std::make_shared<Performance>(std::move(step), launcher, background, std::move(stop), std::move(done))
      ->begin();
}

}  // namespace tgrun
