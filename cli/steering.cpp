#include "cli/steering.hpp"

#include <thread>

#include <fmt/format.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/summary.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/store/run_lock.hpp"

namespace tgrun::cli {
namespace {

using enum Steering::Verb;

/// Outside the sandbox a step has all its owner's rights, so this stops only one that tries the obvious.
Result<Steering> checked(const RunFolder& folder, Steering steering) {
  const bool is_own_step =
      own_variable("TGRUN_RUN") == folder.id() && own_variable("TGRUN_ROLE").value_or("notify") != "notify";
  if (is_own_step && steering.verb == approve)
    return bad_input("a step of the run cannot approve its work; that is for a person");
  if (is_own_step && steering.verb == answer)
    return bad_input("a step of the run cannot answer its questions; that is for a person");
  steering.is_from_model |= is_own_step;
  return steering;
}

std::string describe_held_back(const RunState& state, const std::string& id, std::string_view how) {
  const auto count = static_cast<std::size_t>(std::ranges::count_if(state.graph.tasks(), [&](TaskIndex task) {
    return is_held_back(state.graph.status(task)) && state.tasks[task].cause == id &&
           state.graph.id(task) != id && items_of(state, task).empty();
  }));
  return fmt::format("{}. To take that back: {}\n",
                     count == 0 ? "" : fmt::format(", which {} {} behind it", how, counted(count, "task")),
                     command_for("retry", id, state.id));
}

std::string describe_landed(const RunState& state, const std::string& id) {
  const bool has_landed = std::ranges::count(state.branch.landings, id, &Landing::task) > 0;
  return has_landed ? "What it landed earlier stays on the run's branch. To take that off: " +
                          command_for("drop", id, state.id) + '\n'
                    : "";
}

std::string describe_addition(const RunState& state, const Plan& addition) {
  std::string text = fmt::format("Added {} to run {}.\n", counted(addition.tasks.size(), "task"), state.id);
  for (const TaskSpec& spec : addition.tasks) {
    const auto task = state.graph.find(spec.id);
    if (!task || !is_held_back(state.graph.status(*task))) continue;
    const std::string cause = describe_cause(state, *task);
    text += fmt::format("{} does not start for now: {}.\n", spec.id,
                        cause.empty() ? "--only has left out what it depends on" : cause);
  }
  return text;
}

std::string describe(const Steering& steering, const RunState& state, bool was_call) {
  const std::string& id = steering.task;
  switch (steering.verb) {
    case cancel:
      return id.empty() ? run_headline(state) + '\n'
                        : fmt::format("Task {} is cancelled{}", id, describe_held_back(state, id, "blocks"));
    case skip:
      return fmt::format("Task {} is skipped{}", id, describe_held_back(state, id, "skips")) +
             describe_landed(state, id);
    case drop:
      return fmt::format("Task {} is dropped{}", id, describe_held_back(state, id, "drops")) +
             "The branch is made again and gated once the tasks that are at work have passed or failed.\n";
    case pause:
      return fmt::format("Run {} is paused: running steps finish, and no other starts until {}\n", state.id,
                         command_for("resume", {}, state.id));
    case resume: return fmt::format("Run {} goes on.\n", state.id);
    case retry:
      return fmt::format("Task {} is reopened in the live run. To watch it: {}\n", id,
                         command_for("wait", {}, state.id));
    case answer:
      return fmt::format("Task {} has your answer, and goes on in the live run. To watch it: {}\n", id,
                         command_for("wait", {}, state.id));
    case add: return describe_addition(state, *steering.addition);
    case approve: return fmt::format("Task {} {}.\n", id, was_call ? "may make its call" : "is approved");
    case submit:
      return fmt::format("Task {} goes to its checks in the live run. To watch it: {}\n", id,
                         command_for("wait", {}, state.id));
    case edit:
    case summarize: return {};
    case reject: break;
  }
  if (was_call) return fmt::format("The call of task {} is rejected, and its worker is told why.\n", id);
  const TaskIndex task = *state.graph.find(id);
  const bool is_last = state.tasks[task].charged_attempts >= state.spec(task).max_attempts;
  return fmt::format(
      "Task {} is rejected{}\n", id,
      is_last ? ". It has no attempt left, and so fails; for more: " + command_for("retry", id, state.id)
              : ", and its next attempt is told why.");
}

Result<> report(const RunFolder& folder, const Steering& steering, bool is_live, bool json,
                bool was_call = false) {
  if (steering.verb == cancel && steering.task.empty() && own_variable("TGRUN_RUN") != folder.id()) {
    while (RunLock::is_held(folder) && TGRUN_TRY(read_run(folder)).status == RunStatus::running)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    is_live = false;
  }
  const RunState state = TGRUN_TRY(read_run(folder));
  if (json) {
    print_json({{"run", state.id}, {"live", is_live}});
    return {};
  }
  print_note(describe(steering, state, was_call));
  if (!is_live && state.graph.progress().unended() > 0)
    print_note(fmt::format("The run is stopped. To go on: {}\n", command_for("resume", {}, state.id)));
  return {};
}

}  // namespace

Result<bool> steer_silently(const RunFolder& folder, const Steering& steering) {
  const auto engine = TGRUN_TRY(open_engine());
  return engine->steer(folder.id(), TGRUN_TRY(checked(folder, steering)));
}

Result<int> steer(const RunFolder& folder, const Steering& steering, bool json) {
  bool was_call = false;
  if (steering.verb == approve || steering.verb == reject) {
    const RunState before = TGRUN_TRY(read_run(folder));
    was_call = before.tasks[TGRUN_TRY(before.find_task(steering.task))].open_call() != nullptr;
  }
  TGRUN_TRY(report(folder, steering, TGRUN_TRY(steer_silently(folder, steering)), json, was_call));
  return exit_status::ok;
}

Result<bool> steer_if_live(const RunFolder& folder, const Steering& steering, bool json) {
  const auto engine = TGRUN_TRY(open_engine());
  if (!TGRUN_TRY(engine->steer_if_live(folder.id(), TGRUN_TRY(checked(folder, steering))))) return false;
  TGRUN_TRY(report(folder, steering, true, json));
  return true;
}

}  // namespace tgrun::cli
