#pragma once

#include "runtime/machine/store/log_file.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// Keeps up with a run from its log alone, so the engine neither knows of it nor waits for it.
class RunFollower {
 public:
  explicit RunFollower(RunFolder folder) : folder_(std::move(folder)) {}

  /// Reads only what is new.
  [[nodiscard]] Result<> catch_up(const std::function<void(const Event&)>& on_event = {});

  [[nodiscard]] const RunFolder& folder() const { return folder_; }
  [[nodiscard]] const RunState& state() const { return replay_.state; }
  [[nodiscard]] RunState take_state() { return std::move(replay_.state); }

  /// Whether an engine held the run at the last `catch_up`. If not, the state is final until one takes it up.
  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  RunFolder folder_;
  Replay replay_;
  bool is_held_ = false;
  bool has_lost_engine_ = false;
};

}  // namespace tgrun
