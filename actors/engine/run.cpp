#include "actors/engine/run.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "actors/engine/run_link.hpp"
#include "runtime/base/concurrency/guarded.hpp"
#include "runtime/machine/loader/embedded.hpp"

namespace tgrun {

std::vector<std::function<void(const RunOutcome&)>> RunLink::finish(RunOutcome end) {
  const std::scoped_lock lock(hooks_mutex);
  ending.set_value(std::move(end));
  return std::exchange(hooks, {});
}

RunId Run::id() const {
  return link_->folder.id();
}

const Path& Run::folder() const {
  return link_->folder.root();
}

void Run::cancel() const {
  link_->cancel.request_stop();
}

void Run::cancel_for(int signal) const {
  link_->signal = signal;
  cancel();
}

void Run::kill() const {
  cancel();
  link_->kill.request_stop();
}

void Run::steer(Steering steering, Answer answer) const {
  // It is called by an actor, which the host's exception would crash.
  Answer harmless = [answer = std::move(answer)](const Result<>& result) {
    std::ignore = guarded([&] { return answer(result), Result<>(); });
  };
  const auto fit = make_storable(steering);
  fit ? link_->inbox->steer(std::move(steering), std::move(harmless)) : harmless(fit);
}

Result<> Run::steer(Steering steering) const {
  auto promise = std::make_shared<std::promise<Result<>>>();
  auto answer = promise->get_future();
  steer(std::move(steering),
        [promise = std::move(promise)](Result<> result) { promise->set_value(std::move(result)); });
  try {
    return answer.get();
  } catch (const std::future_error&) {
    return cannot_go_on(fmt::format("run {} has ended; Engine::steer takes a stopped run too", id()));
  }
}

Result<RunReport> Run::report() const {
  if (finished() && link_->outcome.get()) return link_->outcome.get();
  const std::scoped_lock lock(link_->follower_mutex);
  TGRUN_TRY(link_->follower.catch_up());
  return RunReport(std::make_shared<RunState>(link_->follower.state()), folder(), link_->storage);
}

bool Run::wait_for(Duration patience) const {
  constexpr std::chrono::years century{100};  // Much more would overflow the clock.
  return link_->outcome.wait_for(std::clamp<Duration>(patience, {}, century)) == std::future_status::ready;
}

RunOutcome Run::wait() const {
  link_->delivered.wait();
  return link_->outcome.get();
}

void Run::when_finished(std::function<void(const RunOutcome&)> hook) const {
  std::unique_lock lock(link_->hooks_mutex);
  if (!finished()) {
    link_->hooks.push_back(std::move(hook));
    return;
  }
  lock.unlock();
  hook(link_->outcome.get());
}

}  // namespace tgrun
