#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/core/schedule/first_items.hpp"
#include "runtime/core/schedule/landing_queue.hpp"
#include "runtime/core/schedule/lock_table.hpp"
#include "runtime/core/schedule/shared_limit.hpp"
#include "runtime/core/state/forecast.hpp"

namespace tgrun {

/// Decides which task starts next. It grants room under the worker limit, room under the per-worker limit and
/// the task's locks together or not at all. A task that has to wait later on gives them up, except its locks
/// in shared isolation.
class Scheduler {
 public:
  struct Grant {
    TaskIndex task{};
    std::uint32_t slot = 0;
    bool lands = false;
    bool closes = false;               ///< It is for a done task's part of the closing gate.
    std::vector<std::string> workers;  ///< Against whose limits it counts.
  };

  Scheduler(const RunState& state, std::uint32_t max_workers, SharedLimit& shared, Forecast forecast = {});

  [[nodiscard]] std::optional<Grant> grant(const RunState& state, Timestamp now);

  /// Between two steps: fits the grant to what the task needs next. If that cannot be, the task has to be
  /// released.
  [[nodiscard]] bool renew(const RunState& state, Grant& grant, Timestamp now);

  /// Lets the grant count against this worker's limit too. False if that has no room now.
  [[nodiscard]] bool widen(const RunState& state, Grant& grant, const std::string& worker, Timestamp now);

  /// Whether the line has to become a batch now.
  [[nodiscard]] bool is_batch_due(const RunState& state);

  /// Once nothing else is left to do: queues the tasks that the closing gate has checks for. False if none.
  [[nodiscard]] bool begin_closing(const RunState& state);

  /// Whether a task has been refused by the shared limit, in this round.
  [[nodiscard]] bool was_refused() const { return was_refused_; }

  /// Takes back what a task held. One that is not done or failed comes up again.
  void release(const RunState& state, Grant grant);

  /// Ends a round of grants, and says whether the run waits for another to free a worker.
  bool settle(bool wants_more);

  /// A task that waits for a person, or in a pause, keeps its grant but does not count as running.
  void suspend(TaskIndex task) { suspended_.insert(task); }
  /// False while the worker limit is reached.
  [[nodiscard]] bool resume(TaskIndex task);
  [[nodiscard]] const std::set<TaskIndex>& suspended() const { return suspended_; }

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
  [[nodiscard]] const FirstItems& first_items() const { return first_items_; }

 private:
  struct WorkerLoad {
    std::uint32_t running = 0;
    std::set<TaskGraph::Rank> waiters;  ///< Whose plan names this worker, though a fallback may take them.
  };

  [[nodiscard]] std::size_t running_count() const { return granted_ - suspended_.size(); }
  [[nodiscard]] bool run_has_room();
  [[nodiscard]] bool worker_has_room(const RunState& state, const std::string& worker, Timestamp now);
  void wait_for_worker(const RunState& state, TaskIndex task, const std::string& named, Timestamp now);
  void wake_for_workers(const RunState& state, Timestamp now);
  void wake(const std::vector<TaskIndex>& tasks);
  [[nodiscard]] std::optional<Grant> grant_work(const RunState& state, TaskIndex task, Timestamp now);
  [[nodiscard]] std::optional<Grant> grant_landing(const RunState& state);
  [[nodiscard]] std::optional<Grant> grant_closing(const RunState& state);
  void leave_out(TaskIndex task, std::string why);
  void release_workers(Grant& grant);
  void queue_for_landing(const RunState& state, TaskIndex task);

  /// All tasks start as pending here, and one that is done already passes when its turn comes. So nothing
  /// starts while any task above it is being gated again.
  TaskGraph graph_;
  std::uint32_t max_workers_;
  SharedLimit* shared_;
  Forecast forecast_;
  LockTable locks_;
  LandingQueue landings_;
  ConflictTurns turns_;
  FirstItems first_items_;
  std::deque<TaskIndex> closing_;
  std::map<std::string, WorkerLoad> loads_;
  std::size_t granted_ = 0;
  std::set<TaskIndex> suspended_;
  std::vector<Event> waits_;
  std::string shortfall_;
  bool was_refused_ = false;  ///< By the shared limit, in this round.
  bool awaits_person_ = false;
};

}  // namespace tgrun
