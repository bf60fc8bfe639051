#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "messages/error.hpp"
#include "messages/plan.hpp"
#include "messages/status.hpp"
#include "runtime/core/graph/id_index.hpp"

namespace tgrun {

/// How many tasks have each status.
struct Progress {
  std::array<std::size_t, names_of(TaskStatus{}).size()> counts{};
  std::size_t total = 0;

  [[nodiscard]] std::size_t of(TaskStatus status) const { return counts.at(std::to_underlying(status)); }

  /// How many tasks are pending or active.
  [[nodiscard]] std::size_t unended() const {
    using enum TaskStatus;
    return total - of(done) - of(failed) - of(blocked) - of(skipped);
  }
};

/// Tasks, their dependencies and their statuses. It runs nothing.
///
/// Every walk is a loop over the graph, never a recursion, so depth costs no stack. `ready`, `next` and
/// `rank` fill a cache on first use: do not share one graph between threads without a lock.
class TaskGraph {
 public:
  /// The smaller rank starts first: higher priority, then longer remaining path, then added earlier.
  struct Rank {
    int priority_descending = 0;
    std::int64_t path_descending = 0;
    TaskIndex task{};

    auto operator<=>(const Rank&) const = default;
  };

  /// A dependency on a task that was never added.
  struct MissingDependency {
    TaskIndex task;
    std::string dependency;

    auto operator<=>(const MissingDependency&) const = default;
  };

  using Weight = std::function<std::int64_t(TaskIndex)>;

  /// The plan's tasks, all pending. A task's index is the same in both.
  [[nodiscard]] static Result<TaskGraph> of(const Plan& plan);

  /// A dependency may be added after its dependant. Fails on an id that is taken.
  Result<TaskIndex> add(std::string id, const std::vector<std::string>& deps = {},
                        int priority = default_priority);

  [[nodiscard]] std::size_t size() const { return marks_.size(); }
  [[nodiscard]] auto tasks() const { return marks_.indices(); }
  [[nodiscard]] std::optional<TaskIndex> find(std::string_view id) const;
  [[nodiscard]] const std::string& id(TaskIndex task) const { return shape_->nodes[task].id; }
  [[nodiscard]] std::span<const TaskIndex> dependencies(TaskIndex task) const {
    return shape_->nodes[task].deps;
  }
  [[nodiscard]] std::span<const TaskIndex> dependants(TaskIndex task) const {
    return shape_->nodes[task].dependants;
  }
  [[nodiscard]] std::vector<MissingDependency> missing() const;

  /// Kahn's order: every task after its dependencies. Nothing if there is a cycle.
  [[nodiscard]] std::optional<std::vector<TaskIndex>> order() const;

  /// The heaviest chain of dependencies, first task first; by default each task weighs 1. Empty on a cycle.
  [[nodiscard]] std::vector<TaskIndex> critical_path(const Weight& weight = {}) const;

  [[nodiscard]] TaskStatus status(TaskIndex task) const { return marks_[task].status; }
  void set_status(TaskIndex task, TaskStatus status);
  [[nodiscard]] const Progress& progress() const { return progress_; }
  [[nodiscard]] bool dependencies_done(TaskIndex task) const { return marks_[task].unmet == 0; }

  /// The pending tasks whose dependencies are all done, by rank.
  [[nodiscard]] std::vector<TaskIndex> ready() const;
  [[nodiscard]] std::optional<TaskIndex> next() const;
  [[nodiscard]] Rank rank(TaskIndex task) const;
  /// Measures the remaining paths by this weight and not in tasks, until the next `add`.
  void rank_by(const Weight& weight);

 private:
  struct Node {
    std::string id;
    std::vector<TaskIndex> deps;
    std::vector<TaskIndex> dependants;
    int priority = default_priority;
  };

  /// What only `add` changes. Copies of a graph share it until then.
  struct Shape {
    PerTask<Node> nodes;
    IdIndex by_id;
    std::unordered_map<std::string, std::vector<TaskIndex>> awaited;
  };

  struct Mark {
    std::uint32_t unmet = 0;
    TaskStatus status = TaskStatus::pending;
  };

  struct ReadyCache {
    PerTask<std::int64_t> remaining_path;
    std::set<Rank> ready;
  };

  Shape& own_shape();
  void link(TaskIndex dependency, TaskIndex dependant);
  [[nodiscard]] PerTask<std::int64_t> remaining_paths(const Weight& weight) const;
  ReadyCache& cache() const;
  ReadyCache& fill_cache(const Weight& weight) const;
  void refresh_readiness(TaskIndex task) const;

  std::shared_ptr<Shape> shape_;  ///< May be null while there is no task.
  PerTask<Mark> marks_;
  Progress progress_;
  mutable std::optional<ReadyCache> cache_;
};

}  // namespace tgrun
