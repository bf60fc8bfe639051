#include "tests/actors/referee.hpp"

#include <algorithm>
#include <utility>

namespace tgrun::testing {

Referee::Referee(std::shared_ptr<const Plan> plan, std::size_t max_workers)
    : plan_(std::move(plan)), max_workers_(max_workers) {
  for (const TaskSpec& spec : plan_->tasks) tasks_[spec.id].spec = &spec;
}

void Referee::expect(bool holds, const std::string& otherwise) {
  if (!holds) violations_.push_back("after event " + std::to_string(written_) + ": " + otherwise);
}

void Referee::logged(const Event& event) {
  expect(event.seq == ++written_, "the log has a gap");
  if (const auto* end = event.as<RunEnded>()) logged_end(*end);
  if (event.as<RunStarted>() != nullptr) provider_busy_until_ = {};
  if (event.task.empty()) return;
  Task& task = tasks_.at(event.task);
  task.ended = event.as<TaskDone>() != nullptr || event.as<TaskFailed>() != nullptr ||
               event.as<TaskBlocked>() != nullptr;
  if (event.as<AttemptStarted>() != nullptr) task.executor_logged = false;
  if (const auto* wait = event.as<TaskWaiting>()) provider_busy_until_ = wait->until;
  if (const auto* step = event.as<StepStarted>()) {
    task.start_seq = event.seq;
    expect(step->worker.empty() || event.ts >= provider_busy_until_,
           event.task + " does not wait for the provider");
    if (step->role == Role::checkpoint) task.landings_before = landed_.size();
    if (step->role == Role::merge) task.green_at_landing.clear();
  }
  if (const auto* step = event.as<StepFinished>(); step != nullptr && step->role == Role::land) {
    expect(std::ranges::count(landed_, event.task) == 0, event.task + " lands twice");
    landed_.push_back(event.task);
  }
  if (const auto* step = event.as<StepFinished>()) task.executor_logged |= step->role == Role::executor;
  if (event.as<TaskDone>() != nullptr) {
    task.done = true;
    expect(task.moved_tip || !plan_->uses_worktrees(), event.task + " is done, but has not landed");
    expect(task.worked, event.task + " is done, but its executor failed");
    expect(task.green_checks.size() == task.spec->validation.size(),
           event.task + " is done without a green gate");
    expect(task.approved || !task.spec->require_review, event.task + " is done without a PASS");
  }
}

void Referee::logged_end(const RunEnded& end) {
  expect(running_.empty(), "the run ends while a process lives");
  for (const auto& [id, task] : tasks_) {
    expect(end.status != RunStatus::done || task.done, "the run is done, but " + id + " is not");
    expect(end.status != RunStatus::failed || task.ended, "the run gave up while " + id + " could run");
  }
}

void Referee::launched(const Launch& launch) {
  Task& task = tasks_.at(launch.task);
  const std::string& id = launch.task;
  const bool is_paid = launch.command == "agent";
  expect(task.start_seq != 0, id + " starts a step that is not logged");
  expect(!is_paid || task.start_seq <= synced_, id + " pays a worker before its start is synced");
  task.start_seq = 0;
  expect(!task.done, id + " runs after it is done");
  for (const std::string& dependency : task.spec->deps)
    expect(tasks_.at(dependency).done, id + " starts too early");
  for (const auto& [other, process] : running_) {
    expect(other != id, id + " runs beside itself");
    expect(process.slot != launch.slot, id + " shares its slot");
    const auto& locks = tasks_.at(process.owner).spec->locks;
    expect(std::ranges::find_first_of(locks, tasks_.at(launch.owner).spec->locks) == locks.end(),
           id + " shares a lock");
  }
  running_[id] = launch;
  expect(running_.size() <= max_workers_, "too many tasks run");
  const auto paid =
      std::ranges::count_if(running_, [](const auto& entry) { return entry.second.command == "agent"; });
  expect(!is_paid || std::cmp_less_equal(paid, plan_->workers.front().max_parallel.value_or(max_workers_)),
         "a worker has too many tasks");

  if (launch.role == Role::executor) {
    expect(!task.executor_logged, id + " repeats an executor whose end is logged");
    task.worked = task.approved = false;
    task.green_checks.clear();
  } else if (launch.role == Role::reviewer) {
    expect(task.worked && task.green_checks.size() == task.spec->validation.size(),
           id + " spends a reviewer on red work");
  }
}

void Referee::tip_moved(const std::string& id) {
  Task& task = tasks_.at(id);
  task.moved_tip = true;
  expect(task.start_seq <= synced_, id + " moves the tip before its intent is synced");
  for (std::size_t since = task.landings_before; since < landed_.size(); ++since) {
    for (const TaskSpec* spec : {task.spec, tasks_.at(landed_[since]).spec}) {
      for (const Check& check : spec->validation) {
        expect(task.green_at_landing.contains(check.run),
               id + " lands a tree that did not pass the gate of " + spec->id);
      }
    }
  }
}

void Referee::ended(const Launch& launch, bool is_good) {
  running_.erase(launch.task);
  Task& task = tasks_.at(launch.task);
  if (launch.role == Role::executor) task.worked = is_good;
  if (launch.role == Role::reviewer) task.approved = is_good;
  if (launch.role == Role::landing_gate && is_good) task.green_at_landing.insert(launch.command);
  if (launch.role != Role::gate) return;
  task.green_checks.erase(launch.command);
  if (is_good) task.green_checks.insert(launch.command);
}

}  // namespace tgrun::testing
