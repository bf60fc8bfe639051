#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/core/state/forecast.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// Decides which task starts next. It grants a place under the worker limit, a seat at the worker and the
/// task's locks together or not at all. A task that has to wait for its worker later on gives them up, except
/// its locks in shared isolation.
class Scheduler {
 public:
  struct Grant {
    TaskIndex task{};

    bool lands = false;
    bool merges = false;  ///< It holds the end of the line, which one task does at a time.
    std::vector<std::string> locks;
    std::string worker;  ///< At which it has a seat.
  };

  /// Whether a run that has this many places may have one more, where several runs share them.
  using Admission = std::function<bool(std::size_t taken)>;

  Scheduler(const RunState& state, std::uint32_t max_workers, Admission admits = {}, Forecast forecast = {});

  [[nodiscard]] std::size_t places_taken() const { return granted_ - aside_.size(); }
  /// Whether an admission was refused since the last call.
  [[nodiscard]] bool take_refusal() { return std::exchange(was_refused_, false); }

  [[nodiscard]] std::optional<Grant> grant(const RunState& state, Timestamp now);

  /// Between two steps: fits the grant to what the task needs next. If that cannot be, the task has to be
  /// released.
  [[nodiscard]] bool renew(const RunState& state, Grant& grant, Timestamp now);

  /// Takes back what a task held. One that is not done or failed comes up again.
  void release(const RunState& state, const Grant& grant);

  /// A task that waits for a person, or in a pause, keeps its grant but lends its place to another.
  void step_aside(TaskIndex task) { aside_.insert(task); }
  /// False while all places are taken.
  [[nodiscard]] bool step_back(TaskIndex task);
  [[nodiscard]] const std::set<TaskIndex>& aside() const { return aside_; }

  /// Forgets all that it knew of tasks other than the `granted`, after a steering has changed them.
  void start_over(const RunState& state, const std::vector<TaskIndex>& granted);

  /// Whether it has passed over a task that waits for approval.
  [[nodiscard]] bool awaits_person() const { return awaits_person_; }

  /// The events for the tasks that have begun to wait for a provider since the last call.
  [[nodiscard]] std::vector<Event> take_waits() { return std::exchange(waits_, {}); }

  /// When a provider can next be tried for a task that waits.
  [[nodiscard]] std::optional<Timestamp> next_wake(const RunState& state, Timestamp now) const;

  /// Once nothing runs or waits: why a task was left out, for want of a budget or a provider. Empty if none
  /// was.
  [[nodiscard]] const std::string& shortfall() const { return shortfall_; }

 private:
  struct Lock {
    bool held = false;
    std::set<TaskGraph::Rank> waiters;
  };

  struct Seats {
    std::uint32_t taken = 0;
    std::set<TaskGraph::Rank> waiters;  ///< Whose plan names this worker, though a fallback may seat them.
  };

  [[nodiscard]] bool has_place();
  [[nodiscard]] bool has_seat(const RunState& state, const std::string& worker, Timestamp now);
  void wait_for_seat(const RunState& state, TaskIndex task, const std::string& named, Timestamp now);
  void wake_for_seats(const RunState& state, Timestamp now);
  [[nodiscard]] bool take_locks(TaskIndex task, const TaskSpec& spec);
  void free_locks(const std::vector<std::string>& names);
  void wake_a_waiter(Lock& lock);
  [[nodiscard]] std::optional<Grant> grant_work(const RunState& state, TaskIndex task, Timestamp now);
  [[nodiscard]] std::optional<Grant> grant_landing(const RunState& state);

  [[nodiscard]] std::optional<Grant> try_landing(const RunState& state, TaskIndex task, Role needs);
  void queue_for_landing(const RunState& state, TaskIndex task);

  /// All tasks start as pending here, and one that is done already passes when its turn comes. So nothing
  /// starts while any task above it is being gated again.
  TaskGraph graph_;
  std::uint32_t max_workers_;
  Admission admits_;
  Forecast forecast_;
  bool was_refused_ = false;
  std::size_t granted_ = 0;
  std::set<TaskIndex> aside_;
  std::map<std::string, Lock> locks_;
  std::set<TaskIndex> keep_their_locks_;
  std::map<std::string, Seats> seats_;
  std::vector<Event> waits_;
  std::string shortfall_;
  std::deque<TaskIndex> to_merge_;
  std::vector<TaskIndex> merged_;  ///< Without a grant, mostly for want of their turn.
  bool is_merging_ = false;
  bool awaits_person_ = false;
};

}  // namespace tgrun
