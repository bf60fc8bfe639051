#include "runtime/core/schedule/first_items.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include <fmt/format.h>

#include "messages/path.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/fan_out.hpp"

namespace tgrun {
namespace {

bool has_passed(const RunState& state, TaskIndex item) {
  const TaskStatus status = state.graph.status(item);
  return status == TaskStatus::done || status == TaskStatus::landing ||
         (state.waits_for_approval(item) && state.tasks[item].open_call() == nullptr);
}

/// Without the words that hold the item or a part of its name, and without numbers.
std::string without_particulars(std::string_view text, const TaskSpec& spec) {
  const std::string item = spec.options->item.value_or(Item()).text;
  const std::string stem = Path(item).stem();
  const std::string rest = replace_all(replace_all(text, spec.id, ""), item, "");
  std::string general;
  for (const std::string_view word : split(rest, ' ')) {
    if (stem.size() < 3 || !word.contains(stem))
      std::ranges::remove_copy_if(word, std::back_inserter(general), is_digit);
  }
  return general;
}

/// The same for items that are stuck in the same way, and empty for one that is not stuck. What a model has
/// written is left out, since no two such texts are alike.
std::string way_of_failing(const RunState& state, TaskIndex item) {
  const TaskState& progress = state.tasks[item];
  if (state.waits_for_answer(item)) return "a question";
  if (state.graph.status(item) != TaskStatus::failed) return {};
  const StepRecord* step = progress.attempts.empty() ? nullptr : progress.attempts.back().last_word();
  if (step == nullptr) return without_particulars(progress.cause, state.spec(item));
  const StepResult& result = *step->result;
  const std::string_view printed =
      trim(result.errors).empty() && step->worker.empty() ? result.output : result.errors;
  return fmt::format(
      "{} {} {} {}", name_of(step->role), step->check->run, result.exit.code,
      without_particulars(fmt::format("{} {}", result.failure, trim(last_lines(trim(printed), 1))),
                          state.spec(item)));
}

}  // namespace

FirstItems::Trial* FirstItems::trial_for(const RunState& state, TaskIndex task) {
  const auto fan_out = state.tasks[task].current() == nullptr ? fan_out_of(state, task) : std::nullopt;
  if (!fan_out) return nullptr;
  const auto [entry, is_new] = trials_.try_emplace(*fan_out);
  if (is_new)
    entry->second.is_over =
        std::ranges::any_of(items_of(state, *fan_out), std::bind_front(has_passed, std::cref(state)));
  return entry->second.is_over ? nullptr : &entry->second;
}

bool FirstItems::looks_hopeless(const RunState& state, Trial& trial) {
  if (trial.is_over) return false;
  // A person has ended these, which says nothing of the others.
  std::erase_if(trial.tried, [&](TaskIndex item) {
    return is_held_back(state.graph.status(item)) || state.tasks[item].is_cancelled;
  });
  std::set<std::string> ways;
  for (const TaskIndex item : trial.tried) ways.insert(way_of_failing(state, item));
  ways.erase("");
  trial.is_over =
      ways.size() > 1 || std::ranges::any_of(trial.tried, std::bind_front(has_passed, std::cref(state)));
  return !trial.is_over && ways.size() == 1 && trial.tried.size() >= enough;
}

bool FirstItems::holds(const RunState& state, TaskIndex task) {
  Trial* trial = trial_for(state, task);
  if (trial == nullptr || !looks_hopeless(state, *trial) || std::ranges::count(trial->tried, task) > 0)
    return false;
  trial->held.push_back(task);
  return true;
}

void FirstItems::note_start(const RunState& state, TaskIndex task) {
  Trial* trial = trial_for(state, task);
  if (trial != nullptr && std::ranges::count(trial->tried, task) == 0) trial->tried.push_back(task);
}

std::vector<TaskIndex> FirstItems::wake(const RunState& state) {
  std::vector<TaskIndex> woken;
  for (auto& [fan_out, trial] : trials_) {
    if (!trial.held.empty() && !looks_hopeless(state, trial))
      std::ranges::copy(std::exchange(trial.held, {}), std::back_inserter(woken));
  }
  return woken;
}

void FirstItems::forget_waiters() {
  for (auto& [fan_out, trial] : trials_) trial.held.clear();
}

std::string FirstItems::describe_stop(const RunState& state) const {
  for (const auto& [fan_out, trial] : trials_) {
    if (trial.held.empty()) continue;
    const bool ask =
        std::ranges::any_of(trial.tried, [&](TaskIndex item) { return state.waits_for_answer(item); });
    return fmt::format("the first {} items of {} all {}, so the other {} {} not started", trial.tried.size(),
                       state.graph.id(fan_out), ask ? "stopped to ask" : "failed in the same way",
                       trial.held.size(), trial.held.size() == 1 ? "was" : "were");
  }
  return {};
}

}  // namespace tgrun
