#pragma once

#include <string>
#include <vector>

#include "cli/terminal/progress.hpp"
#include "messages/engine_results.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/machine/store/run_follower.hpp"

namespace tgrun::cli {

/// The run's figures, into an open object.
void write_summary_fields(JsonWriter& json, const RunState& state, const BranchStatus& branch = {});

/// Whose check a step of `task` runs. Empty where it could be no other's.
[[nodiscard]] std::string_view owner_of(const StepRecord& step, const std::string& task);

/// What a task has cost, as its card says it. Empty if it has had no worker.
[[nodiscard]] std::string describe_task_cost(const TaskState& task);

/// A run as the page plays it: a frame for each event, with the cards that the event changed. So the page can
/// show any moment, in an export too, without a second definition of what an event means.
class RunTimeline {
 public:
  explicit RunTimeline(RunFolder folder) : run_(std::move(folder)) {}

  [[nodiscard]] Result<> catch_up();
  [[nodiscard]] const RunFolder& folder() const { return run_.folder(); }
  [[nodiscard]] const RunState& state() const { return run_.state(); }

  /// Asks the repository what has become of a done run's work. That holds until the next event.
  void look_at_branch();

  /// What a page lacks that has the first `after` events.
  void write_update(JsonWriter& json, std::uint64_t after) const;

 private:
  void add_frame(const Event& event);

  RunFollower run_;
  BranchStatus branch_;
  ProgressLines lines_;
  std::vector<std::string> frames_;
  PerTask<std::string> cards_;     ///< The latest of each task.
  std::uint64_t outline_seq_ = 0;  ///< The last event that changed the graph.
};

}  // namespace tgrun::cli
