#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>

#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// outputs/: the whole report of each task's latest executor, which dependants read as $TGRUN_OUTPUTS/<task>.
/// A silent task leaves no file, so it takes this record to tell silence from a loss. Any thread may call it.
class Reports {
 public:
  /// While it lives, the files that it was given for stay.
  using Hold = std::vector<std::shared_ptr<const void>>;

  Reports(RunFolder folder, const RunState& state);

  /// Makes a step's output file the report, without copying it. `logged` is what the step's event holds of
  /// it.
  [[nodiscard]] Result<> link(const std::string& task, const std::string& output, std::string logged);
  [[nodiscard]] Result<> write(const std::string& task, std::string_view report, std::string logged);

  /// If the report's file is gone or cut short, makes it again from the log, or else says that it is lost.
  [[nodiscard]] Result<> restore(const std::string& task);

  /// Bounded, and empty only for a task that reported nothing.
  [[nodiscard]] Result<std::string> read(const std::string& task, std::size_t max_bytes);

  /// All its bytes. A longer one is refused.
  [[nodiscard]] Result<std::string> read_as_stored(const std::string& task, std::size_t max_bytes);

  /// Gives each of `tasks` a file, so that a command can read a silent dependency like any other.
  [[nodiscard]] Result<Hold> provide(std::span<const std::string> tasks);

 private:
  struct Copies {
    std::string logged;
    std::string output;  ///< The step's own file, which may hold the report or something else.
  };

  void forget(const std::string& task);
  [[nodiscard]] Result<> restore(const std::string& task, const Copies& copies) const;
  [[nodiscard]] Result<> link_file(const std::string& task, const std::string& output) const;
  [[nodiscard]] Result<> write_text(const std::string& task, std::string_view report) const;
  [[nodiscard]] Result<> make_empty(const std::string& task);
  [[nodiscard]] bool move_spare_to(const std::string& report);

  RunFolder folder_;
  bool has_older_files_;  ///< Of an earlier engine, which may have died before it logged them.
  std::mutex mutex_;
  std::unordered_map<std::string, Copies> spoken_;
  std::unordered_map<std::string, std::shared_ptr<const void>> empty_;  ///< Each is shared with its holds.
  std::deque<std::string> empty_by_age_;
};

/// The file as it is, for a reader that has no part in the run. Bounded, and empty if there is none.
[[nodiscard]] Result<std::string> read_report(const RunFolder& folder, std::string_view task,
                                              std::size_t max_bytes);

/// Removes the empty files again, once nothing runs.
void remove_empty_reports(const RunFolder& folder);

}  // namespace tgrun
