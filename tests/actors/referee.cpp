#include "tests/actors/referee.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"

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
  logged_steering(event);
  logged_conflict(event);
  if (const auto* started = event.as<RunStarted>()) {
    is_for_branch_ = started->is_for_branch;
    rebuilds_.clear();
  }
  holds_tasks_back_ |= is_one_of(event.type(), "task_dropped rebase_asked");
  if (const auto* rebuilt = event.as<BranchRebuilt>()) logged_rebuild(*rebuilt);
  if (event.task.empty()) return;
  Task& task = tasks_.at(event.task);
  if (event.as<NoteAdded>() != nullptr) return;
  if (const auto* listed = event.as<ItemsListed>()) {
    logged_list(event.task, *listed);
    return;
  }
  if (const auto* step = event.as<StepStarted>()) start_seqs_[step->dispatch] = event.seq;
  if (event.as<TaskSentBack>() != nullptr) {
    expect(!task.spec->prompt.empty(), event.task + " is a command, and is sent back");
    task.done = task.has_landed = task.moved_tip = false;
  }
  if (event.as<TaskDropped>() != nullptr) task.done = false;
  expect(!task.has_good_work || event.as<AttemptStarted>() == nullptr,
         event.task + " is done again for no reason");
  task.has_good_work &=
      !is_one_of(event.type(), "attempt_failed attempt_rejected task_sent_back work_discarded");
  task.has_begun = true;
  task.ended = task.is_put_aside || (task.done && event.as<WorkDiscarded>() == nullptr) ||
               event.as<TaskDone>() != nullptr || event.as<TaskFailed>() != nullptr ||
               event.as<TaskBlocked>() != nullptr ||
               (task.ended && !task.done && event.as<WorkDiscarded>() != nullptr);
  task.asks = event.as<ApprovalAsked>() != nullptr;
  if (event.as<WorkDiscarded>() != nullptr)
    task.done = task.has_landed = task.moved_tip = task.has_landed_with_another = false;
  if (event.as<AttemptStarted>() != nullptr) task.executor_logged = task.has_consent = false;
  if (const auto* wait = event.as<TaskWaiting>()) provider_busy_until_[wait->worker] = wait->until;
  if (const auto* step = event.as<StepStarted>()) {
    task.start_seq = event.seq;
    expect(!task.is_put_aside, event.task + " goes on against its owner's word");
    expect(!is_paused_ || step->role == Role::land, event.task + " starts a step in a pause");
    expect(!is_landing(step->role) || task.has_consent || !task.spec->approve,
           event.task + " lands without approval");
    expect(step->worker.empty() || event.ts >= provider_busy_until_[step->worker],
           event.task + " does not wait for the provider");
    expect(!task.has_question, event.task + " goes on without an answer");
    if (step->role == Role::checkpoint) task.landings_before = landed_.size();
    if (step->role == Role::land) task.candidate = step->commit;
  }
  if (const auto* step = event.as<StepFinished>()) {
    task.executor_logged |= step->role == Role::executor;
    if (step->role == Role::executor) task.work = step->result.commit;
    if (step->role == Role::land) logged_landing(task);
  }
  if (event.as<TaskDone>() != nullptr) check_promotion(event.task);
}

std::vector<std::string> Referee::tasks_between(const std::string& from, std::string to) const {
  std::vector<std::string> ids;
  for (; to != from && parents_.contains(to); to = parents_.at(to)) ids.insert(ids.begin(), authors_.at(to));
  return ids;
}

void Referee::logged_landing(const Task& lander) {
  for (const std::string& member : tasks_between(tip_, lander.candidate)) {
    Task& task = tasks_.at(member);
    expect(!std::exchange(task.has_landed, true), member + " lands twice");
    task.has_lost_conflict = task.has_its_turn = false;
    task.has_ever_landed = true;
    landed_.push_back(member);
    for (auto& [id, tests] : tasks_)
      tests.has_landed_with_another |= tests.spec->options->red_until == member;
  }
  tip_ = lander.candidate;
}

/// Here an item is a copy of its fan-out, which depends on it.
void Referee::logged_list(const std::string& id, const ItemsListed& listed) {
  const TaskSpec& pattern = *std::ranges::find(plan_->tasks, id, &TaskSpec::id);
  expect(tasks_.at(std::string(pattern.list_source())).done, id + " takes a list that is not done");
  const auto keep = [&](TaskSpec spec) {
    return made_specs_.emplace_back(std::make_shared<TaskSpec>(std::move(spec))).get();
  };
  for (const std::string& item : listed.items) {
    TaskSpec spec = pattern;
    spec.id = fmt::format("{}.{}", id, item);
    spec.options.edit().for_each.reset();
    if (Task& task = tasks_[spec.id]; task.spec == nullptr) task.spec = keep(std::move(spec));
  }
  TaskSpec whole = pattern;
  for (auto& [other, task] : tasks_) {
    if (!other.starts_with(id + '.')) continue;
    const bool is_unlisted = !task.done && (!task.has_ever_landed || task.is_skipped) &&
                             std::ranges::count(listed.items, other.substr(id.size() + 1)) == 0;
    if (!is_unlisted) whole.deps.push_back(other);
    if (std::exchange(task.is_unlisted, is_unlisted) == is_unlisted) continue;
    task.ended = task.is_skipped = task.is_put_aside = is_unlisted || task.is_dropped;
    task.asks = task.has_question = task.has_its_turn = false;
  }
  tasks_.at(id).spec = keep(std::move(whole));
}

bool Referee::builds_on(const std::string& id, const std::string& other) const {
  return id == other || std::ranges::any_of(tasks_.at(id).spec->deps, [&](const std::string& above) {
           return builds_on(above, other);
         });
}

void Referee::logged_rebuild(const BranchRebuilt& rebuilt) {
  expect(running_.empty(), "the branch is made again under a running step");
  holds_tasks_back_ = false;
  const auto [tip, lost] = rebuilds_.front();
  rebuilds_.pop_front();
  tip_ = tip;
  landed_ = tasks_between({}, tip_);
  for (auto& [id, task] : tasks_) {
    task.landings_before = landed_.size();
    task.has_its_turn = task.asks = false;
    if (lost.contains(task.spec->options->red_until) &&
        std::ranges::count(landed_, task.spec->options->red_until) == 0)
      task.has_landed_with_another = false;
    if (!lost.contains(id)) continue;
    task.has_good_work &=
        task.has_landed && std::ranges::count(rebuilt.taken_off, id, &BranchRebuilt::TakenOff::task) > 0;
    task.ended &= !task.done;
    task.done = task.has_landed = task.moved_tip = task.has_question = task.has_lost_conflict = false;
  }
}

/// Another engine, a question, or a list that is made again, may cost a task its turn.
void Referee::logged_conflict(const Event& event) {
  if (event.as<RunStarted>() != nullptr) {
    for (auto& [id, task] : tasks_) task.has_its_turn = false;
  }
  if (event.task.empty()) return;
  Task& task = tasks_.at(event.task);
  if (const auto* failure = event.as<AttemptFailed>(); failure != nullptr && failure->cause == "a conflict") {
    expect(!task.has_its_turn, event.task + " has to resolve a second conflict");
    task.has_lost_conflict = true;
  }
  if (const auto* step = event.as<StepStarted>(); step != nullptr && step->role == Role::checkpoint)
    task.has_its_turn = task.has_lost_conflict;
  if (is_one_of(event.type(),
                "question_asked task_failed task_cancelled task_skipped task_dropped work_discarded"))
    task.has_its_turn = false;
  if (event.as<WorkDiscarded>() == nullptr) return;
  task.has_lost_conflict = false;
  for (auto& [id, other] : tasks_) other.has_its_turn &= !builds_on(id, event.task);
}

void Referee::check_promotion(const std::string& id) {
  Task& task = tasks_.at(id);
  task.done = task.has_good_work = true;
  if (task.spec->is_fan_out()) {
    for (const std::string& other : task.spec->deps)
      expect(tasks_.at(other).done, fmt::format("{} is done before {}", id, other));
    return;
  }
  expect(task.has_consent || !task.spec->approve, id + " is done without approval");
  expect(task.moved_tip || !plan_->uses_worktrees() || !task.spec->options->red_until.empty(),
         id + " is done, but has not landed");
  expect(task.worked, id + " is done, but its executor failed");
  expect(task.green_checks.size() == task.spec->options->validation.size(),
         id + " is done without a green gate");
  expect(task.passes >= plan_->reviewers_of(*task.spec, 1).size() || !task.spec->require_review,
         id + " is done without a PASS");
}

void Referee::check_last_tree() {
  const auto is_done_by_an_agent = [](const auto& entry) {
    return entry.second.done && !entry.second.spec->prompt.empty() && !entry.second.spec->is_fan_out();
  };
  if (std::ranges::none_of(tasks_, is_done_by_an_agent)) return;
  for (const auto& [id, task] : tasks_) {
    if (!task.done || task.spec->is_fan_out() ||
        (!task.spec->options->red_until.empty() && !task.has_landed_with_another))
      continue;
    for (const Check& check : task.spec->options->validation)
      expect(is_green(tip_, *task.spec, check),
             "the run is done, but no check of " + id + " was green on its last tree");
  }
}

bool Referee::is_green(const std::string& commit, const TaskSpec& owner, const Check& check) const {
  if (!plan_->uses_worktrees()) return green_in_folder_.contains({owner.id, check.run});
  const auto passed_on = [&](const std::string& tree) {
    return green_on_.contains(tree) && green_on_.at(tree).contains(check.run);
  };
  return passed_on(commit) || (own_trees_.contains(commit) && passed_on(own_trees_.at(commit)));
}

bool Referee::has_to_be_red(const Launch& launch) const {
  return launch.role == Role::gate && !tasks_.at(launch.task).spec->options->red_until.empty();
}

bool Referee::is_running(const std::string& id) const {
  return std::ranges::any_of(running_, [&](const auto& entry) { return entry.second.task == id; });
}

std::size_t Referee::running_tasks() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(tasks_, [&](const auto& entry) { return is_running(entry.first); }));
}

void Referee::logged_steering(const Event& event) {
  if (event.as<RunStarted>() != nullptr) unanswered_.clear();
  if (event.as<RunPaused>() != nullptr) is_paused_ = true;
  if (event.as<PauseLifted>() != nullptr) is_paused_ = false;
  if (const auto* added = event.as<TasksAdded>()) {
    for (const TaskSpec& spec : additions_.emplace_back(added->addition)->tasks) tasks_[spec.id].spec = &spec;
  }
  const std::string_view type = event.type();
  const bool names_a_drop = type == "task_dropped" && event.as<TaskDropped>()->by.empty();
  if (type == "pause_lifted" || type == "tasks_added" || type == "task_cancelled" ||
      type == "attempt_approved" || type == "attempt_rejected" || type == "note_added" ||
      type == "question_answered" || (type == "task_skipped" && event.as<TaskSkipped>()->by.empty()) ||
      names_a_drop) {
    unanswered_.push_back(event.seq);
  }
  if (event.task.empty()) return;
  Task& task = tasks_.at(event.task);
  task.has_question |= type == "question_asked";
  if (type == "question_answered" || type == "task_reopened" || type == "work_discarded" ||
      type == "task_cancelled" || type == "task_skipped" || type == "task_dropped")
    task.has_question = false;
  task.has_consent |= type == "attempt_approved";
  task.is_skipped |= type == "task_skipped" || type == "task_dropped";
  task.is_dropped |= names_a_drop;
  task.is_put_aside |= type == "task_cancelled" || task.is_skipped;
  if (type == "task_reopened") task.is_put_aside = task.is_skipped = task.is_dropped = false;
  if (task.is_put_aside || type == "work_discarded")
    expect(!is_running(event.task), event.task + " is put down, but its process lives");
}

void Referee::answered() {
  expect(!unanswered_.empty() && unanswered_.front() <= synced_,
         "a steering is answered before it is synced");
  if (!unanswered_.empty()) unanswered_.pop_front();
}

std::string Referee::task_that_asks() const {
  const auto found = std::ranges::find_if(tasks_, [](const auto& entry) { return entry.second.asks; });
  return found == tasks_.end() ? "" : found->first;
}

std::string Referee::task_with_a_question() const {
  const auto found =
      std::ranges::find_if(tasks_, [](const auto& entry) { return entry.second.has_question; });
  return found == tasks_.end() ? "" : found->first;
}

bool Referee::needs_an_answer(const Task& task) const {
  return task.has_question || std::ranges::any_of(task.spec->deps, [&](const std::string& id) {
           return needs_an_answer(tasks_.at(id));
         });
}

void Referee::logged_end(const RunEnded& end) {
  expect(running_.empty(), "the run ends while a process lives");
  if (end.status == RunStatus::done) check_last_tree();
  is_paused_ &= end.status != RunStatus::done;
  for (auto& [id, task] : tasks_) task.asks = false;
  // Three items of a fan-out that have come to nothing may hold back the others, and what needs those.
  const auto is_held_up = [&](const std::string& id) {
    return std::ranges::any_of(plan_->tasks, [&](const TaskSpec& fan_out) {
      const auto is_stuck = [&](const auto& entry) {
        return entry.first.starts_with(fan_out.id + '.') && !entry.second.done &&
               (entry.second.ended || entry.second.has_question);
      };
      return (id.starts_with(fan_out.id + '.') || builds_on(id, fan_out.id)) &&
             std::ranges::count_if(tasks_, is_stuck) >= 3;
    });
  };
  for (const auto& [id, task] : tasks_) {
    expect(end.status != RunStatus::done || task.done || task.is_skipped,
           "the run is done, but " + id + " is not");
    const auto rests_on_it = [&](const std::string& landed) { return builds_on(landed, id); };
    expect(end.status != RunStatus::done || !task.is_dropped || std::ranges::none_of(landed_, rests_on_it),
           "the run is done, with work on its branch that was dropped with " + id);
    const bool gives_up =
        (end.status == RunStatus::failed || end.status == RunStatus::waiting) && !is_held_up(id);
    expect(!gives_up || task.ended || needs_an_answer(task), "the run gave up while " + id + " could run");
  }
  expect(end.status != RunStatus::waiting || !task_with_a_question().empty(), "the run waits for nothing");
}

void Referee::launched(const Launch& launch) {
  Task& task = tasks_.at(launch.task);
  const std::string& id = launch.task;
  const bool is_paid = launch.is_paid();
  const std::uint64_t start_seq = std::exchange(start_seqs_[launch.dispatch], 0);
  expect(start_seq != 0, id + " starts a step that is not logged");
  expect(!is_paid || start_seq <= synced_, id + " pays a worker before its start is synced");
  const bool closes = launch.role == Role::closing_gate;
  expect(task.done == closes, id + (closes ? " is closed before it is done" : " runs after it is done"));
  for (const std::string& dependency : task.spec->deps)
    expect(closes || tasks_.at(dependency).done, id + " starts too early");
  for (const auto& [dispatch, process] : running_) {
    if (process.task == id && process.role == Role::reviewer && launch.role == Role::reviewer) continue;
    expect(process.task != id, id + " runs beside itself");
    expect(process.slot != launch.slot, id + " shares its slot");
    const auto& locks = tasks_.at(process.owner).spec->options->locks;
    expect(std::ranges::find_first_of(locks, tasks_.at(launch.owner).spec->options->locks) == locks.end(),
           id + " shares a lock");
  }
  running_[launch.dispatch] = launch;
  expect(running_tasks() <= max_workers_, "too many tasks run");
  const auto paid = std::ranges::count_if(
      running_, [&](const auto& entry) { return entry.second.command == launch.command; });
  expect(!is_paid || std::cmp_less_equal(
                         paid, plan_->find_worker(launch.command)->max_parallel.value_or(max_workers_)),
         "a worker has too many tasks");

  if (launch.role == Role::executor) {
    expect(!task.executor_logged, id + " repeats an executor whose end is logged");
    task.worked = false;
    task.passes = 0;
    task.green_checks.clear();
  } else if (launch.role == Role::gate) {
    expect(task.worked, id + " gates work that its executor did not hand in");
  } else if (launch.role == Role::reviewer) {
    expect(task.worked && task.green_checks.size() == task.spec->options->validation.size(),
           id + " spends a reviewer on red work");
  }
}

void Referee::came_to_rest() {
  if (is_paused_ || holds_tasks_back_ || is_for_branch_ || running_tasks() == max_workers_) return;
  for (const auto& [id, task] : tasks_) {
    const bool needs_only_a_place =
        !task.has_begun && task.spec->options->locks.empty() && task.spec->prompt.empty();
    // A task further up may be on its way back to the branch, while those between stay done.
    const auto holds_it_up = [&](const auto& other) {
      return other.first != id && !other.second.done && builds_on(id, other.first);
    };
    expect(!needs_only_a_place || std::ranges::any_of(tasks_, holds_it_up),
           id + " is kept waiting though a worker is free");
  }
}

void Referee::lost_power(Referee earlier) {
  earlier.violations_ = std::move(violations_);
  earlier.running_.clear();
  earlier.synced();
  *this = std::move(earlier);
}

void Referee::tip_moved(const std::string& id, const std::string& commit) {
  expect(tasks_.at(id).start_seq <= synced_, id + " moves the tip before its intent is synced");
  const auto members = tasks_between(tip_, commit);
  expect(members.size() + landed_.size() == tasks_between("base", commit).size() && !members.empty(),
         id + " lands a commit that does not lie on the tip");
  for (const std::string& member : members) check_member(member, commit);
}

void Referee::check_member(const std::string& id, const std::string& commit) {
  Task& task = tasks_.at(id);
  task.moved_tip = true;
  expect(task.spec->options->red_until.empty(), id + " lands red tests by themselves");
  for (const auto& [other, tests] : tasks_) {
    if (tests.spec->options->red_until != id) continue;
    expect(tests.has_landed_with_another || std::ranges::count(task.beneath, tests.work) > 0,
           fmt::format("{} lands without the tests of {}", id, other));
    for (const Check& check : tests.spec->options->validation)
      expect(is_green(commit, *tests.spec, check),
             fmt::format("{} lands while the tests of {} are red", id, other));
  }
  std::vector gated{task.spec};
  for (const std::string& other : landed_ | std::views::drop(task.landings_before)) {
    const auto was_red_before = [&](const Check& check) { return reds_[{tip_, check.run}] > 0; };
    const Task& neighbour = tasks_.at(other);
    if (neighbour.has_landed && std::ranges::none_of(neighbour.spec->options->validation, was_red_before))
      gated.push_back(neighbour.spec);
  }
  for (const TaskSpec* spec : gated) {
    for (const Check& check : spec->options->validation)
      expect(is_green(commit, *spec, check), id + " lands a tree that did not pass the gate of " + spec->id);
  }
}

void Referee::ended(const Launch& launch, bool is_good) {
  running_.erase(launch.dispatch);
  Task& task = tasks_.at(launch.task);
  if (launch.role == Role::executor) {
    task.worked = is_good;
    green_in_folder_.clear();
  }
  if (launch.role == Role::reviewer && is_good) ++task.passes;
  if (is_check(launch.role) && !is_good) ++reds_[{launch.commit, launch.command}];
  if (is_check(launch.role) && is_good && !has_to_be_red(launch)) {
    green_on_[launch.commit].insert(launch.command);
    green_in_folder_.emplace(launch.owner, launch.command);
  }
  if (launch.role != Role::gate || tasks_.at(launch.owner).spec != task.spec) return;
  task.green_checks.erase(launch.command);
  if (is_good) task.green_checks.insert(launch.command);
}

}  // namespace tgrun::testing
