#include "runtime/steps/preflight.hpp"

#include <set>

#include <fmt/format.h>

#include "runtime/plan/roster.hpp"
#include "runtime/steps/step_environment.hpp"
#include "runtime/workers/worker.hpp"

namespace tgrun {
namespace {

/// tgrun never picks a paid provider by itself, so it only says which there are.
Error nobody_named(const Plan& plan, const TaskSpec& task) {
  std::vector<std::string> installed;
  for (const WorkerSpec& worker : Roster::built_in().workers) {
    if (Environment().has_program(Worker::of(worker)->program(), plan.workdir))
      installed.push_back(worker.name);
  }
  const std::string_view key = task.prompt.empty() ? "reviewer" : "worker";
  const std::string found = installed.empty() ? "Neither claude nor codex is on PATH"
                                              : fmt::format("Found on PATH: {}", fmt::join(installed, ", "));
  return bad_input(
             fmt::format("task \"{0}\" needs a {1}, and none is named. {2}. Name one with --{1}, or with "
                         "\"{1}\" in the plan.",
                         task.id, key, found))
      .error();
}

Result<> check_worker(const StepOrder& order, const std::string& name) {
  const WorkerSpec* spec = order.plan->find_worker(name);
  if (spec == nullptr) return bad_input(fmt::format("there is no worker \"{}\"", name));
  const Environment environment = TGRUN_TRY(step_environment(order, RunFolder({}), {}, spec));
  const auto worker = Worker::of(*spec);
  if (worker->program().empty() || environment.has_program(worker->program(), order.plan->workdir)) return {};
  return bad_input(
      fmt::format("the worker \"{}\" needs the program {}, which is not on PATH", name, worker->program()));
}

Result<> check_task(const StepOrder& order, const std::vector<std::string>& workers) {
  const Plan& plan = *order.plan;
  const TaskSpec& task = order.spec();
  TGRUN_TRY(step_environment(order, RunFolder({}), {}, nullptr));
  for (const std::string& name : workers) TGRUN_TRY(check_worker(order, name));
  if (task.prompt.empty() || !task.deps.empty()) return {};
  for (const std::string& name : plan.context_of(task)) {
    std::error_code error;
    if (!is_regular_file(Path(plan.workdir) / name, error)) {
      return bad_input(fmt::format("its context file \"{}\" is not a file in {}", name, plan.workdir));
    }
  }
  return {};
}

std::vector<std::string> workers_needed(const Plan& plan, const TaskSpec& task) {
  std::vector<std::string> names;
  if (!task.prompt.empty()) names = plan.workers_of(task);
  if (!task.prompt.empty() && names.empty()) names.emplace_back();
  if (task.require_review) {
    for (std::uint32_t attempt = 1; attempt <= std::max<std::size_t>(plan.workers_of(task).size(), 1);
         ++attempt) {
      names.push_back(plan.reviewer_of(task, attempt));
    }
  }
  return names;
}

}  // namespace

Result<> preflight(const std::shared_ptr<const Plan>& plan) {
  if (std::error_code error; !std::filesystem::is_directory(plan->workdir, error)) {
    return bad_input(fmt::format("the working directory {} is not a folder", plan->workdir));
  }
  // Most tasks of a large plan need the same things, which are looked up once.
  std::set<std::pair<std::vector<std::string>, bool>> checked;
  for (const TaskIndex index : plan->tasks.indices()) {
    const TaskSpec& task = plan->tasks[index];
    const auto workers = workers_needed(*plan, task);
    if (std::ranges::any_of(workers, &std::string::empty)) return std::unexpected(nobody_named(*plan, task));
    const bool reads_context_at_once = !task.prompt.empty() && task.deps.empty();
    if (task.env.empty() && task.context.empty() && !checked.emplace(workers, reads_context_at_once).second)
      continue;
    if (const auto fit = check_task({.plan = plan, .task = index}, workers); !fit) {
      return bad_input(fmt::format("task \"{}\": {}", task.id, fit.error().message));
    }
  }
  return {};
}

}  // namespace tgrun
