#include "actors/steering_queue.hpp"

#include "runtime/core/state/steer.hpp"

namespace tgrun {

bool SteeringQueue::take_up_next(const RunState& state) {
  while (!is_taken_up_ && !waiting_.empty()) {
    if (const auto tasks = check_steering(state, waiting_.front().steering)) {
      concerned_ = {tasks->begin(), tasks->end()};
      is_taken_up_ = true;
    } else {
      waiting_.front().answer(std::unexpected(tasks.error()));
      waiting_.pop_front();
    }
  }
  return is_taken_up_;
}

Result<> SteeringQueue::record_next(Recorder& recorder) {
  Steer steer = std::move(waiting_.front());
  waiting_.pop_front();
  concerned_.clear();
  is_taken_up_ = false;
  const std::uint64_t seq_before = recorder.state().seq;
  const auto allowed = check_steering(recorder.state(), steer.steering);
  if (allowed) TGRUN_TRY(record_steering(recorder, steer.steering, steer.has_sandbox));
  if (recorder.state().seq > seq_before) {
    recorded_.emplace_back(recorder.state().seq, std::move(steer.answer));
  } else {
    steer.answer(allowed ? Result<>() : std::unexpected(allowed.error()));
  }
  return {};
}

void SteeringQueue::answer_up_to(std::uint64_t seq) {
  for (; !recorded_.empty() && recorded_.front().first <= seq; recorded_.pop_front())
    recorded_.front().second({});
}

void SteeringQueue::drop_waiting() {
  waiting_.clear();
  concerned_.clear();
  is_taken_up_ = false;
}

}  // namespace tgrun
