#include "runtime/machine/store/run_follower.hpp"

#include "runtime/machine/store/run_lock.hpp"

namespace tgrun {

Result<> RunFollower::catch_up(const std::function<void(const Event&)>& on_event) {
  RunStatus& status = replay_.state.status;
  if (std::exchange(has_lost_engine_, false)) status = RunStatus::running;  // As the log has it.
  // Asked before and after, since an engine may end or start while its log is read.
  const bool was_held = RunLock::is_held(folder_);
  TGRUN_TRY(replay_.read_on(folder_.events(), on_event));
  is_held_ = was_held || RunLock::is_held(folder_);
  has_lost_engine_ = status == RunStatus::running && !is_held_;
  if (has_lost_engine_) status = RunStatus::interrupted;
  return {};
}

}  // namespace tgrun
