#include "cli/requests.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/terminal/console.hpp"
#include "runtime/core/plan/planning.hpp"

namespace tgrun::cli {
namespace {

PlanInput input_of(const RunState& state) {
  PlanInput input{.file = state.origin.plan_file, .picked = state.plan->picked, .is_resumed = true};
  for (const auto& [name, value] : state.plan->input_values())
    input.settings.push_back(fmt::format("{}={}", name, value));
  return input;
}

/// A plan that a model wrote stays within its bounds, whoever resumes it.
PlanInput input_as_before(const RunState& state, const PlanInput& given) {
  PlanInput input = input_of(state);
  if (!given.picked.workers.empty()) input.picked.workers = given.picked.workers;
  if (!given.picked.reviewer.empty()) input.picked.reviewer = given.picked.reviewer;
  for (const TaskSpec& task : state.plan->tasks) {
    if (task.is_added || !task.is_from_model) continue;
    input.is_from_model = true;
    std::ranges::copy(task.options->tools, std::back_inserter(input.tools));
  }
  if (input.is_from_model) std::ranges::copy(given.tools, std::back_inserter(input.tools));
  return input;
}

}  // namespace

Result<RunRequest> request_to_run(const PlanInput& input) {
  const Path directory = std::filesystem::current_path();
  RunRequest request{.plan = std::make_shared<Plan>(TGRUN_TRY(input.load_or_complain(directory))),
                     .directory = directory,
                     .keeps_guards = input.is_from_model};
  // A pipe has no name that would lead to the same plan again.
  if (std::error_code error; input.file != "-" && std::filesystem::is_regular_file(input.file, error))
    request.plan_file = std::filesystem::canonical(input.file, error);
  return request;
}

Result<RunRequest> request_to_resume(const RunChoice& choice, const PlanInput& given) {
  const auto [folder, state] = TGRUN_TRY(choice.read());
  if (is_planning(*state.plan))
    return bad_input(fmt::format(
        "run {} is a planning. `tgrun answer` or `tgrun resume` goes on with one that stopped short.",
        state.id));
  const Origin& origin = state.origin;
  RunRequest request{.plan = state.plan, .resume = folder.id(), .keeps_guards = given.is_from_model};
  if (path_exists(origin.plan_file)) {
    const PlanInput input = input_as_before(state, given);
    request.plan = std::make_shared<Plan>(TGRUN_TRY(input.load_or_complain(origin.directory)));
  } else if (state.tasks.empty()) {
    return bad_input(
        fmt::format("run {} was stopped before it logged its plan; start it again", *request.resume));
  } else if (given.picked != Staffing()) {
    return bad_input("--worker and --reviewer need the run's plan file, and there is none");
  } else if (!origin.plan_file.empty()) {
    print_note(fmt::format("{} is gone, so the run goes on under the plan in its log.\n", origin.plan_file));
  }
  return request;
}

Result<> check_is_confined(const RunState& state, const std::string& id, std::string_view what) {
  const TaskSpec& task = state.spec(TGRUN_TRY(state.find_task(id)));
  if (task.prompt.empty() ||
      (state.has_sandbox && state.plan->sandbox_of(task).mode != SandboxSpec::Mode::off))
    return {};
  return bad_input(
      fmt::format("the worker of task \"{}\" has no sandbox, so it takes no {} from a model", id, what));
}

Result<> check_is_unedited(const RunState& state, const std::string& id) {
  const TaskIndex task = TGRUN_TRY(state.find_task(id));
  const auto loaded = input_of(state).load(state.origin.directory);
  if (!loaded || !loaded->plan) return {};
  const Plan& plan = *loaded->plan;
  const auto now = std::ranges::find(plan.tasks, id, &TaskSpec::id);
  if (now == plan.tasks.end() || Contract::of(plan, *now).text() == state.tasks[task].contract.text())
    return {};
  return bad_input(fmt::format(
      "task \"{}\" was edited in {}, and a live run keeps the plan that it started with. Try again "
      "when the run has ended, or now after `tgrun cancel`.",
      id, state.origin.plan_file));
}

}  // namespace tgrun::cli
