#include "runtime/core/graph/task_graph.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace tgrun {

Result<TaskGraph> TaskGraph::of(const Plan& plan) {
  TaskGraph graph;
  graph.own_shape().nodes.reserve(plan.tasks.size());
  graph.own_shape().by_id.reserve(plan.tasks.size());
  graph.marks_.reserve(plan.tasks.size());
  for (const TaskSpec& task : plan.tasks) TGRUN_TRY(graph.add(task.id, task.deps, task.priority));
  // A fan-out waits for its items, and they wait for all that it depends on.
  for (const TaskIndex task : graph.tasks()) {
    const auto& item = plan.tasks[task].options->item;
    if (!item) continue;
    const auto fan_out = graph.find(item->of);
    if (!fan_out || !plan.tasks[*fan_out].is_fan_out())
      return bad_input(
          fmt::format(R"(task "{}" is an item of "{}", which has no "for_each")", graph.id(task), item->of));
    if (!item->is_unlisted) graph.link(task, *fan_out);
    for (const std::string& id : plan.tasks[*fan_out].deps) {
      const auto other = graph.find(id);
      if (other && std::ranges::count(graph.dependencies(task), *other) == 0) graph.link(*other, task);
    }
  }
  return graph;
}

TaskGraph::Shape& TaskGraph::own_shape() {
  if (shape_.use_count() != 1) shape_ = shape_ ? std::make_shared<Shape>(*shape_) : std::make_shared<Shape>();
  return *shape_;
}

Result<TaskIndex> TaskGraph::add(std::string id, const std::vector<std::string>& deps, int priority) {
  const auto task = static_cast<TaskIndex>(size());
  if (find(id)) return bad_input(fmt::format("two tasks have the id \"{}\"", id));
  Shape& shape = own_shape();
  shape.by_id.add(id, task);
  cache_.reset();
  shape.nodes.push_back({.id = std::move(id), .priority = priority});
  marks_.emplace_back();
  ++progress_.total;
  ++progress_.counts[std::to_underlying(TaskStatus::pending)];

  if (const auto waiters = shape.awaited.extract(shape.nodes[task].id)) {
    for (const TaskIndex waiter : waiters.mapped()) {
      --marks_[waiter].unmet;
      link(task, waiter);
    }
  }
  for (const std::string& name : deps) {
    if (const auto dependency = find(name)) {
      link(*dependency, task);
    } else {
      shape.awaited[name].push_back(task);
      ++marks_[task].unmet;
    }
  }
  return task;
}

void TaskGraph::link(TaskIndex dependency, TaskIndex dependant) {
  auto& dependants = shape_->nodes[dependency].dependants;
  // A task's edges are linked one after another, so a repeated one is always the last.
  if (!dependants.empty() && dependants.back() == dependant) return;
  dependants.push_back(dependant);
  shape_->nodes[dependant].deps.push_back(dependency);
  if (status(dependency) != TaskStatus::done) ++marks_[dependant].unmet;
}

std::optional<TaskIndex> TaskGraph::find(std::string_view id) const {
  if (!shape_) return std::nullopt;
  return shape_->by_id.find(id, [this](TaskIndex task) -> std::string_view { return this->id(task); });
}

std::vector<TaskGraph::MissingDependency> TaskGraph::missing() const {
  std::vector<MissingDependency> all;
  if (!shape_) return all;
  for (const auto& [name, waiters] : shape_->awaited) {
    for (const TaskIndex waiter : waiters) all.push_back({waiter, name});
  }
  std::ranges::sort(all);
  return all;
}

std::optional<std::vector<TaskIndex>> TaskGraph::order() const {
  std::vector<TaskIndex> sorted;
  sorted.reserve(size());
  PerTask<std::size_t> unplaced(size());
  for (const TaskIndex task : tasks()) {
    unplaced[task] = dependencies(task).size();
    if (unplaced[task] == 0) sorted.push_back(task);
  }
  for (std::size_t visited = 0; visited < sorted.size(); ++visited) {
    for (const TaskIndex dependant : dependants(sorted[visited])) {
      if (--unplaced[dependant] == 0) sorted.push_back(dependant);
    }
  }
  if (sorted.size() < size()) return std::nullopt;
  return sorted;
}

PerTask<std::int64_t> TaskGraph::remaining_paths(const Weight& weight) const {
  PerTask<std::int64_t> remaining(size());
  const auto sorted = order().value_or(std::vector<TaskIndex>{});
  for (const TaskIndex task : std::views::reverse(sorted)) {
    std::int64_t longest = 0;
    for (const TaskIndex dependant : dependants(task)) longest = std::max(longest, remaining[dependant]);
    remaining[task] = longest + (weight ? weight(task) : 1);
  }
  return remaining;
}

std::vector<TaskIndex> TaskGraph::critical_path(const Weight& weight) const {
  const auto sorted = order().value_or(std::vector<TaskIndex>{});
  const auto remaining = remaining_paths(weight);
  std::vector<TaskIndex> path;
  for (std::span<const TaskIndex> choices = sorted; !choices.empty(); choices = dependants(path.back())) {
    path.push_back(std::ranges::max(choices, {}, [&](TaskIndex task) { return remaining[task]; }));
  }
  return path;
}

void TaskGraph::set_status(TaskIndex task, TaskStatus status) {
  const TaskStatus before = std::exchange(marks_[task].status, status);
  --progress_.counts.at(std::to_underlying(before));
  ++progress_.counts.at(std::to_underlying(status));
  refresh_readiness(task);
  if ((before == TaskStatus::done) == (status == TaskStatus::done)) return;
  for (const TaskIndex dependant : dependants(task)) {
    status == TaskStatus::done ? --marks_[dependant].unmet : ++marks_[dependant].unmet;
    refresh_readiness(dependant);
  }
}

TaskGraph::ReadyCache& TaskGraph::cache() const {
  return cache_ ? *cache_ : fill_cache({});
}

void TaskGraph::rank_by(const Weight& weight) {
  fill_cache(weight);
}

TaskGraph::ReadyCache& TaskGraph::fill_cache(const Weight& weight) const {
  ReadyCache& filled = cache_.emplace(remaining_paths(weight));
  for (const TaskIndex task : tasks()) refresh_readiness(task);
  return filled;
}

void TaskGraph::refresh_readiness(TaskIndex task) const {
  if (!cache_) return;
  if (status(task) == TaskStatus::pending && dependencies_done(task)) {
    cache_->ready.insert(rank(task));
  } else {
    cache_->ready.erase(rank(task));
  }
}

TaskGraph::Rank TaskGraph::rank(TaskIndex task) const {
  return {-shape_->nodes[task].priority, -cache().remaining_path[task], task};
}

std::vector<TaskIndex> TaskGraph::ready() const {
  const auto ranked = cache().ready | std::views::transform(&Rank::task);
  return {ranked.begin(), ranked.end()};
}

std::optional<TaskIndex> TaskGraph::next() const {
  const auto& ranked = cache().ready;
  return ranked.empty() ? std::nullopt : std::optional(ranked.begin()->task);
}

}  // namespace tgrun
