#include "messages/plan.hpp"

#include <algorithm>

namespace tgrun {
namespace {

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <class T>
void add_new(std::vector<T>& items, const std::vector<T>& more, std::string T::* name) {
  for (const T& item : more) {
    if (std::ranges::find(items, item.*name, name) == items.end()) items.push_back(item);
  }
}

}  // namespace

void TaskEdit::apply_to(TaskSpec& task) const {
  if (!title.empty()) task.options.edit().title = title;
  if (!prompt.empty()) task.prompt = prompt;
  if (!prompt.empty() && !task.options->prompt_pattern.empty()) task.options.edit().prompt_pattern.clear();
  if (!run.empty()) task.run = run;
  for (const std::string& dependency : more_deps) {
    if (std::ranges::count(task.deps, dependency) == 0) task.deps.push_back(dependency);
  }
  task.priority = priority.value_or(task.priority);
}

std::vector<Check> Plan::checks_of(const TaskSpec& task) const {
  return joined(task.options->validation, validation);
}

std::vector<Variable> Plan::env_of(const TaskSpec& task) const {
  return joined(env, task.options->env);
}

std::vector<Variable> Plan::env_of_setup() const {
  return joined(env, setup.env);
}

std::vector<std::string> Plan::context_of(const TaskSpec& task) const {
  return joined(context, task.options->context);
}

std::vector<Check> Plan::gate_of(const TaskSpec& task) const {
  const auto all = task.options->red_until.empty() ? checks_of(task) : task.options->validation;
  std::vector<Check> checks;
  for (const bool open : {true, false}) {
    std::ranges::copy_if(all, std::back_inserter(checks), [&](const Check& check) {
      return !check.run.empty() && check.holdout.empty() == open;
    });
  }
  return checks;
}

std::vector<std::string> Plan::protect_of(const TaskSpec& task) const {
  return joined(protect, task.options->protect);
}

std::vector<std::string> Plan::may_change_of(const TaskSpec& task) const {
  return joined(may_change, task.options->may_change);
}

std::vector<ServiceSpec> Plan::services_of(const TaskSpec& task) const {
  std::vector<ServiceSpec> all = services;
  for (const ServiceSpec& own : task.options->services) {
    const auto same = std::ranges::find(all, own.name, &ServiceSpec::name);
    (same == all.end() ? all.emplace_back() : *same) = own;
  }
  return all;
}

bool Plan::gives_item_to(const TaskSpec& task, const Check& check) const {
  if (!task.options->item) return false;
  const auto asks = [](const ServiceSpec& service) {
    return service.run.contains(item_variable) || service.ready.contains(item_variable);
  };
  return std::ranges::count(task.options->validation, check) > 0 || check.run.contains(item_variable) ||
         std::ranges::any_of(services_of(task), asks);
}

std::vector<Variable> Plan::input_values() const {
  std::vector<Variable> values;
  for (const Input& input : inputs) {
    if (input.value) values.push_back({input.name, *input.value});
  }
  return values;
}

std::vector<Check> Plan::base_checks() const {
  auto checks = uses_worktrees() ? gate_of({}) : std::vector<Check>();
  std::erase_if(checks, [](const Check& check) { return check.must_fail_first; });
  return joined(std::move(checks), trials);
}

const std::vector<std::string>& Plan::workers_of(const TaskSpec& task) const {
  if (!task.options->staffing.workers.empty()) return task.options->staffing.workers;
  return picked.workers.empty() ? staffing.workers : picked.workers;
}

std::string Plan::worker_of(const TaskSpec& task, std::uint32_t attempt) const {
  const auto& names = workers_of(task);
  return names.empty() ? std::string() : names[std::clamp<std::size_t>(attempt, 1, names.size()) - 1];
}

std::vector<std::string> Plan::reviewers_of(const TaskSpec& task, std::uint32_t attempt) const {
  for (const Staffing* choice : {&task.options->staffing, &picked, &staffing}) {
    if (auto names = choice->all_reviewers(); !names.empty()) return names;
  }
  return {worker_of(task, attempt)};
}

std::vector<std::string> Plan::workers_needed(const TaskSpec& task) const {
  std::vector<std::string> named;
  if (!task.prompt.empty()) named = workers_of(task);
  if (!task.prompt.empty() && named.empty()) named.emplace_back();
  if (task.require_review) {
    for (std::uint32_t attempt = 1; attempt <= std::max<std::size_t>(workers_of(task).size(), 1); ++attempt)
      std::ranges::copy(reviewers_of(task, attempt), std::back_inserter(named));
  }
  std::vector<std::string> names;
  for (const std::string& worker : named)
    std::ranges::move(with_fallbacks(worker), std::back_inserter(names));
  return names;
}

std::vector<std::string> Plan::with_fallbacks(const std::string& worker) const {
  std::vector names{worker};
  for (const WorkerSpec* last = find_worker(worker); last != nullptr; last = find_worker(names.back())) {
    if (last->fallback.empty() || std::ranges::count(names, last->fallback) > 0) break;
    names.push_back(last->fallback);
  }
  return names;
}

const WorkerSpec* Plan::find_worker(std::string_view worker) const {
  return find_named(workers, worker);
}

bool Plan::is_callback(std::string_view worker) const {
  const WorkerSpec* spec = find_worker(worker);
  return spec != nullptr && spec->kind == WorkerKind::callback;
}

const McpServer* Plan::find_server(std::string_view server) const {
  return find_named(mcp_servers, server);
}

const AgentRole& Plan::role_of(const TaskSpec& task) const {
  static const AgentRole unnamed{.can = {.write = true, .exec = true}};
  const AgentRole* role = find_named(roles, task.options->agent);
  return role == nullptr ? unnamed : *role;
}

void Plan::extend(const Plan& addition) {
  tasks.insert(tasks.end(), addition.tasks.begin(), addition.tasks.end());
  add_new(workers, addition.workers, &WorkerSpec::name);
  add_new(roles, addition.roles, &AgentRole::name);
  add_new(mcp_servers, addition.mcp_servers, &McpServer::name);
  add_new(phases, addition.phases, &Phase::id);
}

}  // namespace tgrun
