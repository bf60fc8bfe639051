#include "runtime/attempt/steps/obstacles.hpp"

#include <string>
#include <utility>

#include <fmt/format.h>

#include "runtime/attempt/steps/command_runner.hpp"
#include "runtime/attempt/steps/unusable_files.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

std::string unrunnable_script(const Step& step, const Completed& ended) {
  const auto script = find_unrunnable_script(ended, *step.dispatch().plan, step.paths().directory);
  if (!script) return {};
  return fmt::format(
      "It cannot pass, as {}. {} The run has its own copy of the file, so commit such a change, and `tgrun "
      "rebase` before you resume.",
      script->cause, script->remedy);
}

/// Unless the task may be about that very crash.
std::string dead_service(const Step& step) {
  const std::string& death = step.services().death;
  const std::string prompt = to_lower(step.dispatch().spec().prompt);
  if (death.empty() || contains_any(prompt, {"crash", "panic", "segfault", " dies", " exits"})) return {};
  return fmt::format("During the check, {}.", death);
}

/// With its remedy; empty if there is none.
std::string obstacle_to(const Check& check, const Step& step, const Completed& ended) {
  if (ended.exit.clean() || ended.exit.timed_out) return {};
  const bool may_work_around = contains_any(to_lower(step.dispatch().spec().prompt),
                                            {"mock", "stub", "offline", "hermetic", "sandbox"});
  if (!may_work_around && step.is_stopped_by_sandbox(ended)) return ended.advice;
  if (std::string script = unrunnable_script(step, ended); !script.empty()) return script;
  if (std::string service = dead_service(step); !service.empty()) return service;
  auto missing = find_what_is_missing(step, ended);
  if (!missing) missing = find_lfs_pointer(check.run + '\n' + ended.output, step.paths().directory);
  return missing ? fmt::format("It cannot pass, as {}. {}", missing->cause, missing->remedy) : "";
}

/// Whether an executor has been told of this very dependency, and the check still lacks it.
bool lacks_dependency_again(const std::string& obstacle, const Step& step, const Completed& ended) {
  const auto missing = find_what_is_missing(step, ended);
  return missing && missing->is_dependency && obstacle == step.dispatch().earlier_advice;
}

/// Empty where there is none to try.
const std::string& tree_without_work(const Dispatch& dispatch) {
  return dispatch.role == Role::gate ? dispatch.starting_tree : dispatch.unchecked_base;
}

/// Whether the work is not to blame for the `obstacle`, by what the check does without it. It drops the
/// step's lease.
bool is_beyond_work(const std::string& obstacle, const Check& check, Step& beside, const Completed& ended,
                    const StopTokens& stop) {
  const bool has_persisted = lacks_dependency_again(obstacle, beside, ended);
  beside.drop_lease();
  Dispatch dispatch = beside.dispatch();
  dispatch.commit = tree_without_work(dispatch);
  dispatch.role = Role::probe;
  Step probe(std::move(dispatch), beside.context());
  if (!probe.take_lease(stop) || probe.setup_failure()) return false;
  // Without the work, the check may stop before it comes to that script or dependency.
  if (const std::string script = unrunnable_script(probe, ended); !script.empty()) return script == obstacle;
  const auto spec = probe.process(check.run);
  if (!spec) return false;
  const ProcessResult process = probe.context()->launcher->run(*spec, stop);
  if (process.end != ProcessResult::End::ran) return false;
  const auto reply = CommandRunner(probe, *spec).finish(process);
  if (!reply || reply->completed.exit.clean()) return false;
  return has_persisted || obstacle_to(check, probe, reply->completed) == obstacle;
}

}  // namespace

std::optional<MissingTool> find_what_is_missing(const Step& step, const Completed& check) {
  const Plan& plan = *step.dispatch().plan;
  const Path& directory = step.paths().directory;
  auto missing = find_unrunnable_script(check, plan, directory);
  return missing ? missing : find_missing_tool(check.exit, check.output, plan, directory);
}

void look_for_obstacle(const Check& check, Step& step, CheckResult& result, const StopTokens& stop) {
  const Dispatch& dispatch = step.dispatch();
  const TaskSpec& task = dispatch.spec();
  if (task.prompt.empty() || !task.options->red_until.empty() || check.is_callback ||
      !step.paths().is_own_copy() || tree_without_work(dispatch).empty())
    return;
  std::string obstacle = obstacle_to(check, step, result.completed);
  if (obstacle.empty()) return;
  if (result.completed.advice.empty()) result.completed.advice = obstacle;
  result.is_beyond_work = is_beyond_work(obstacle, check, step, result.completed, stop);
  if (result.is_beyond_work) result.completed.advice = std::move(obstacle);
}

}  // namespace tgrun
