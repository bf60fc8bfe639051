#include "runtime/core/plan/red_until_check.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "runtime/base/text/suggestion.hpp"

namespace tgrun {
namespace {

using TasksById = std::map<std::string_view, TaskIndex>;

std::string objection_to(const Plan& plan, const TaskSpec& tests, const TaskSpec& other, bool is_in_run) {
  if (other.id == tests.id) return "names the task itself";
  if (!other.options->red_until.empty())
    return fmt::format("names {}, which is red until another task itself", in_quotes(other.id));
  if (tests.is_fan_out() || other.is_fan_out()) return R"(cannot be used with "for_each", on either task)";
  if (is_in_run)
    return fmt::format("names {}, which the run has already; add the two together", in_quotes(other.id));
  if (plan.gate_of(tests).empty())
    return R"(needs a check of the task's own, with "run", that its work turns red)";
  if (std::ranges::any_of(plan.gate_of(tests), &Check::must_fail_first))
    return R"(cannot stand beside "must_fail_first")";
  if (!tests.options->artifacts.empty()) return R"(cannot stand beside "artifacts")";
  return {};
}

bool depends_on(const Plan& plan, const TasksById& tasks, TaskIndex task, std::string_view id) {
  std::vector<TaskIndex> open{task};
  PerTask<bool> seen(plan.tasks.size());
  while (!open.empty()) {
    const TaskSpec& spec = plan.tasks[open.back()];
    open.pop_back();
    if (spec.id == id) return true;
    for (const std::string& dependency : spec.deps) {
      const auto found = tasks.find(dependency);
      if (found == tasks.end() || seen[found->second]) continue;
      seen[found->second] = true;
      open.push_back(found->second);
    }
  }
  return false;
}

}  // namespace

void settle_red_until(Plan& plan, const PerTask<TaskLocations>& locations, Diagnostics& diagnostics) {
  const auto has_the_key = [](const TaskSpec& task) { return !task.options->red_until.empty(); };
  if (std::ranges::none_of(plan.tasks, has_the_key)) return;
  TasksById tasks;
  for (const TaskIndex task : plan.tasks.indices()) tasks.emplace(plan.tasks[task].id, task);
  const auto is_in_run = [&](TaskIndex task) { return locations[task].id.line == 0; };

  for (const TaskIndex task : plan.tasks.indices()) {
    const TaskSpec& tests = plan.tasks[task];
    if (!has_the_key(tests) || is_in_run(task)) continue;
    const std::string& name = tests.options->red_until;
    const auto other = tasks.find(name);
    const std::string objection =
        other == tasks.end()
            ? fmt::format("names {}, which does not exist.{}", in_quotes(name),
                          did_you_mean(name, plan.tasks | std::views::transform(&TaskSpec::id)))
            : objection_to(plan, tests, plan.tasks[other->second], is_in_run(other->second));
    if (!objection.empty()) {
      diagnostics.error(locations[task].id,
                        fmt::format("\"red_until\" of task {} {}", in_quotes(tests.id), objection));
    } else if (auto& deps = plan.tasks[other->second].deps; std::ranges::count(deps, tests.id) == 0) {
      deps.push_back(tests.id);
    }
  }

  for (const TaskIndex task : plan.tasks.indices()) {
    for (const std::string& dependency : plan.tasks[task].deps) {
      const auto tests = tasks.find(dependency);
      if (tests == tasks.end() || !has_the_key(plan.tasks[tests->second])) continue;
      const std::string& other = plan.tasks[tests->second].options->red_until;
      if (!tasks.contains(other) || depends_on(plan, tasks, task, other)) continue;
      diagnostics.error(locations[task].deps.location(),
                        fmt::format("task {0} depends on {1}, whose work lands only with {2}. Depend on {2}.",
                                    in_quotes(plan.tasks[task].id), in_quotes(dependency), in_quotes(other)));
    }
  }
}

}  // namespace tgrun
