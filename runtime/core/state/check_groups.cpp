#include "runtime/core/state/check_groups.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>
#include <xxhash.h>

namespace tgrun {
namespace {

/// Nobody has searched a shared folder's scripts.
bool reads_task_name(const RunState& state, const Check& check) {
  return !state.has_branch() || state.branch.reads_task_name || check.is_callback ||
         check.run.contains("TGRUN_TASK");
}

bool is_for_one_task(const RunState& state, TaskIndex task, const Check& check) {
  return reads_task_name(state, check) || state.plan->gives_item_to(state.spec(task), check);
}

bool services_read_task_name(const std::vector<ServiceSpec>& services) {
  return std::ranges::any_of(services, [](const ServiceSpec& service) {
    return service.run.contains("TGRUN_TASK") || service.ready.contains("TGRUN_TASK");
  });
}

CheckGroup group_of(const RunState& state, TaskIndex task, std::vector<Check> checks) {
  std::string text;
  for (const Variable& variable : state.spec(task).options->env)
    text += fmt::format("{}={}{}", variable.name, variable.value, '\0');
  const auto services = state.plan->services_of(state.spec(task));
  for (const ServiceSpec& service : services)
    text += fmt::format("{1}{0}{2}{0}{3}{0}", '\0', service.name, service.run, service.ready);
  if (services_read_task_name(services)) text += state.graph.id(task);
  for (const Check& check : checks) {
    text +=
        fmt::format("{1}{0}{2}{0}{3}{4}{0}{5}{0}", '\0', check.run, check.report, check.holdout,
                    check.holdout_digest, is_for_one_task(state, task, check) ? state.graph.id(task) : "");
  }
  return {GroupKey{XXH3_64bits(text.data(), text.size())}, std::move(checks)};
}

}  // namespace

std::vector<CheckGroup> lasting_groups(const RunState& state, TaskIndex task) {
  if (state.spec(task).is_fan_out()) return {};
  const auto& own = state.spec(task).options->validation;
  auto checks = state.plan->gate_of(state.spec(task));
  std::erase_if(checks, [](const Check& check) { return !check.is_lasting(); });
  if (checks.empty()) return {};

  const auto is_own = [&](const Check& check) { return std::ranges::count(own, check) > 0; };
  const auto plans = std::ranges::find_if_not(checks, is_own);
  // The plan's checks were green on the base by themselves, so they need nothing that the task's have built.
  const bool stand_alone = std::none_of(
      plans, checks.end(), [&](const Check& check) { return is_own(check) || check.must_fail_first; });
  if (!stand_alone || plans == checks.begin() || plans == checks.end())
    return {group_of(state, task, checks)};
  return {group_of(state, task, {checks.begin(), plans}), group_of(state, task, {plans, checks.end()})};
}

std::string_view distinction_of(const RunState& state, TaskIndex task, const Check& check) {
  const TaskOptions& own = *state.spec(task).options;
  const bool is_like_any = own.env.empty() && own.services.empty() && !is_for_one_task(state, task, check) &&
                           !services_read_task_name(state.plan->services);
  if (is_like_any) return {};
  return state.graph.id(task);
}

std::vector<TaskIndex> red_tests_of(const RunState& state, TaskIndex task) {
  std::vector<TaskIndex> tasks;
  if (!state.has_branch()) return tasks;
  std::ranges::copy_if(state.graph.dependencies(task), std::back_inserter(tasks), [&](TaskIndex other) {
    return state.spec(other).options->red_until == state.graph.id(task);
  });
  return tasks;
}

std::vector<TaskIndex> bound_to(const RunState& state, TaskIndex task) {
  auto tasks = red_tests_of(state, task);
  const auto broken = state.closing.broken_by.find(state.graph.id(task));
  if (broken == state.closing.broken_by.end()) return tasks;
  for (const std::string& id : broken->second) {
    if (const auto other = state.graph.find(id)) tasks.push_back(*other);
  }
  return tasks;
}

void add_lasting_groups(const RunState& state, TaskIndex owner, GateList& list) {
  for (CheckGroup& group : lasting_groups(state, owner)) {
    if (std::ranges::count(list.groups, group.key) > 0) continue;
    list.groups.push_back(group.key);
    std::ranges::move(owned_by(state.graph.id(owner), std::move(group.checks)),
                      std::back_inserter(list.checks));
  }
}

GateList gate_list_of(const RunState& state, TaskIndex task) {
  GateList list{owned_by({}, state.plan->gate_of(state.spec(task)))};
  if (!state.has_branch()) return list;
  const auto note_groups = [&](TaskIndex owner) {
    std::ranges::transform(lasting_groups(state, owner), std::back_inserter(list.groups), &CheckGroup::key);
  };
  note_groups(task);
  // Red tests have to turn green once, even if they need not last.
  for (const TaskIndex owner : red_tests_of(state, task)) {
    std::ranges::move(owned_by(state.graph.id(owner), state.plan->gate_of(state.spec(owner))),
                      std::back_inserter(list.checks));
    note_groups(owner);
  }
  for (const TaskIndex owner : bound_to(state, task)) add_lasting_groups(state, owner, list);
  return list;
}

std::vector<OwnedCheck> owned_by(const std::string& owner, std::vector<Check> checks) {
  std::vector<OwnedCheck> owned;
  owned.reserve(checks.size());
  for (Check& check : checks) owned.push_back({owner, std::move(check)});
  return owned;
}

}  // namespace tgrun
