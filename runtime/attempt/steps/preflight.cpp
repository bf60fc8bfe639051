#include "runtime/attempt/steps/preflight.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/attempt/steps/assignment.hpp"
#include "runtime/attempt/steps/step_environment.hpp"
#include "runtime/attempt/workers/acp_command.hpp"
#include "runtime/attempt/workers/built_in.hpp"
#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/plan/items.hpp"
#include "runtime/machine/loader/roster.hpp"
#include "runtime/machine/process/own_programs.hpp"

namespace tgrun {
namespace {

/// tgrun never picks a paid provider by itself, so it only says which there are.
Error nobody_named(const Plan& plan, const TaskSpec& task) {
  const auto installed = installed_agent_clis(plan.workdir);
  const std::string_view key = task.prompt.empty() ? "reviewer" : "worker";
  const std::string found = installed.empty() ? "No agent CLI is on PATH"
                                              : fmt::format("Found on PATH: {}", fmt::join(installed, ", "));
  return bad_input(
             fmt::format("task \"{0}\" needs a {1}, and none is named. {2}. Name one with --{1}, or with "
                         "\"{1}\" in the plan.",
                         task.id, key, found))
      .error();
}

std::vector<std::string> with_their_fallbacks(const Plan& plan, const std::vector<std::string>& workers) {
  std::vector<std::string> names;
  for (const std::string& worker : workers)
    std::ranges::move(plan.with_fallbacks(worker), std::back_inserter(names));
  return names;
}

Result<> check_worker(const Dispatch& dispatch, const std::string& name) {
  const WorkerSpec* spec = dispatch.plan->find_worker(name);
  if (spec == nullptr) return bad_input(fmt::format("there is no worker \"{}\"", name));
  const Environment environment =
      TGRUN_TRY(step_environment(dispatch, RunFolder({}), {}, dispatch.plan->secrets, spec));
  if (const std::string program = program_of(*spec);
      !program.empty() && !environment.has_program(program, dispatch.plan->workdir)) {
    return bad_input(
        fmt::format("the worker \"{}\" needs the program {}, which is not on PATH", name, program));
  }
  const bool is_acp = spec->kind == WorkerKind::acp;
  if (const auto program = is_acp || is_built_in_agent(spec->kind) ? tgrun_program() : Path(); !program)
    return bad_input(fmt::format("the worker \"{}\" is {}, and {}", name,
                                 is_acp ? "of kind acp" : "the built-in agent", program.error().message));
  if (needs_key(*spec) && environment.find(key_variable_of(*spec)).value_or("").empty()) {
    return cannot_go_on(
        fmt::format("the worker \"{}\" needs its key in {}, which is not set", name, key_variable_of(*spec)));
  }
  return {};
}

Result<> check_grants(const Plan& plan, const TaskSpec& task, Environment environment) {
  for (const std::string& grant : task.options->tools) {
    const McpServer* server = plan.find_server(grant);
    for (const std::string& name : with_their_fallbacks(plan, plan.workers_of(task))) {
      if (is_own_search(plan, *plan.find_worker(name), grant)) continue;
      if (server == nullptr) {
        return bad_input(fmt::format(
            R"(the worker "{}" has no web search of its own. Name a server "{}" under "mcp_servers".)", name,
            grant));
      }
      if (!server->ask.empty()) TGRUN_TRY(tgrun_program());
      if (server->is_callback) continue;
      TGRUN_TRY(environment.apply(server->env));
      // One that is named by its path may be made by the setup or an earlier task.
      if (const std::string& program = server->argv.front();
          !program.contains('/') && !environment.has_program(program, plan.workdir)) {
        return bad_input(
            fmt::format("the MCP server \"{}\" needs the program {}, which is not on PATH", grant, program));
      }
    }
  }
  return {};
}

Result<> check_task(const Dispatch& dispatch, const std::vector<std::string>& workers) {
  const Plan& plan = *dispatch.plan;
  const TaskSpec& task = dispatch.spec();
  const Environment environment =
      TGRUN_TRY(step_environment(dispatch, RunFolder({}), {}, plan.secrets, nullptr));
  for (const std::string& name : workers) TGRUN_TRY(check_worker(dispatch, name));
  TGRUN_TRY(check_grants(plan, task, environment));
  if (task.prompt.empty() || !task.deps.empty()) return {};
  for (const std::string& name : plan.context_of(task)) {
    std::error_code error;
    if (!is_regular_file(Path(plan.workdir) / name, error)) {
      return bad_input(fmt::format("its context file \"{}\" is not a file in {}", name, plan.workdir));
    }
  }
  return {};
}

/// A fan-out's keys are a pattern, which can be checked only with some item in it.
Result<Dispatch> with_any_item(const Plan& plan, const TaskSpec& fan_out) {
  TaskSpec task = TGRUN_TRY(task_for_item(plan, fan_out, {"item", fan_out.id}, fan_out.id));
  task.deps = {fan_out.id};  // So that nobody looks for its context files yet.
  auto alone = std::make_shared<Plan>(plan);
  alone->tasks.clear();
  alone->tasks.push_back(std::move(task));
  return Dispatch{.plan = std::move(alone)};
}

std::vector<const WorkerSpec*> unpriced_of(const Plan& plan, const TaskSpec& task) {
  std::vector<const WorkerSpec*> unpriced;
  for (const std::string& name : plan.workers_needed(task)) {
    const WorkerSpec* worker = plan.find_worker(name);
    if (worker != nullptr && worker->is_metered() && !has_known_cost(plan, *worker))
      unpriced.push_back(worker);
  }
  return unpriced;
}

}  // namespace

Result<> preflight(const std::shared_ptr<const Plan>& plan) {
  if (std::error_code error; !std::filesystem::is_directory(plan->workdir, error)) {
    return bad_input(fmt::format("the working directory {} is not a folder", plan->workdir));
  }
  if (!plan->setup.env.empty() && !plan->tasks.empty()) {
    const auto of_setup = step_environment({.plan = plan}, RunFolder({}), {}, plan->secrets, nullptr, true);
    if (!of_setup) return bad_input("the setup: " + of_setup.error().message);
  }
  // Most tasks of a large plan need the same things, which are looked up once.
  std::set<std::pair<std::vector<std::string>, bool>> checked;
  for (const TaskIndex index : plan->tasks.indices()) {
    const TaskSpec& task = plan->tasks[index];
    const auto workers = plan->workers_needed(task);
    if (std::ranges::any_of(workers, &std::string::empty)) return std::unexpected(nobody_named(*plan, task));
    const bool reads_context_at_once = !task.prompt.empty() && task.deps.empty();
    if (task.options->env.empty() && task.options->context.empty() && task.options->tools.empty() &&
        !checked.emplace(workers, reads_context_at_once).second)
      continue;
    const Dispatch dispatch =
        task.is_fan_out() ? TGRUN_TRY(with_any_item(*plan, task)) : Dispatch{.plan = plan, .task = index};
    if (const auto fit = check_task(dispatch, workers); !fit) {
      return std::unexpected(
          Error{fit.error().kind, fmt::format("task \"{}\": {}", task.id, fit.error().message)});
    }
  }
  return {};
}

std::vector<std::string> installed_agent_clis(const std::string& directory) {
  std::vector<std::string> names;
  for (const WorkerSpec& worker : Roster::built_in().workers) {
    if (Environment().has_program(worker.name, directory)) names.push_back(worker.name);
  }
  return names;
}

bool has_known_cost(const Plan& plan, const WorkerSpec& worker) {
  // Which model stands behind claude's default or an alias shows only once it runs.
  const bool prices_itself = kind_behind(worker) == WorkerKind::claude && !worker.model.contains('-');
  return prices_itself || worker.reports_cost || price_of(worker, worker.model, plan.prices);
}

Result<> check_prices(const Plan& plan, bool run_has_budget) {
  for (const TaskSpec& task : plan.tasks) {
    if (!run_has_budget && !is_limit(task.options->budget_usd)) continue;
    if (const auto unpriced = unpriced_of(plan, task); !unpriced.empty()) {
      const WorkerSpec* worker = unpriced.front();
      return bad_input(fmt::format(
          "a budget cannot be kept: the price of the worker \"{}\" is unknown. Give it {}a \"price\"{}.",
          worker->name, worker->kind != WorkerKind::command && worker->model.empty() ? "a \"model\" or " : "",
          worker->kind == WorkerKind::acp ? ", which is `reported` for an agent that tells its cost" : ""));
    }
  }
  return {};
}

std::vector<std::string> unpriced_workers(const Plan& plan) {
  std::set<std::string> names;
  for (const TaskSpec& task : plan.tasks) {
    for (const WorkerSpec* worker : unpriced_of(plan, task)) names.insert(worker->name);
  }
  return {names.begin(), names.end()};
}

}  // namespace tgrun
