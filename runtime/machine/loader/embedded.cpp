#include "runtime/machine/loader/embedded.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/loader/task_reader.hpp"

namespace tgrun {
namespace {

template <class T>
void write_given(JsonWriter& json, std::string_view key, const T& value) {
  if constexpr (std::same_as<T, std::optional<Duration>>) {
    if (value) json.field(key, fmt::format("{}ms", value->count()));
  } else if constexpr (std::ranges::range<T>) {
    if (!value.empty()) json.field(key, value);
  } else if (value) {
    json.field(key, value);
  }
}

void write_checks(JsonWriter& json, const std::vector<Check>& checks) {
  json.key("validation").objects(checks, [&](const Check& check) {
    write_given(json, check.is_callback ? "call" : "run", check.run);
    write_given(json, "expect", check.expect);
    write_given(json, "timeout", check.timeout);
    write_given(json, "must_fail_first", check.must_fail_first);
    write_given(json, "holdout", check.holdout);
  });
}

void write_outline(JsonWriter& json, const TaskOutline& task) {
  write_given(json, "id", task.id);
  write_given(json, "title", task.title);
  write_given(json, "prompt", task.prompt);
  write_given(json, "run", task.run);
  write_given(json, "deps", task.deps);
  write_checks(json, task.validation);
  write_given(json, "worker", task.worker);
  write_given(json, "reviewer", task.reviewer);
  write_given(json, "agent", task.agent);
  write_given(json, "tools", task.tools);
  json.key("env").object([&] {
    for (const auto& [name, value] : task.env) json.field(name, value);
  });
  write_given(json, "context", task.context);
  write_given(json, "locks", task.locks);
  write_given(json, "protect", task.protect);
  write_given(json, "artifacts", task.artifacts);
  write_given(json, "require_review", task.require_review);
  write_given(json, "max_attempts", task.max_attempts);
  write_given(json, "timeout", task.timeout);
  write_given(json, "priority", task.priority);
  write_given(json, "budget_usd", task.budget_usd);
  write_given(json, "approve", task.approve);
  if (!task.resources) return;
  json.key("resources").object([&] {
    write_given(json, "cpus", task.resources->cpus);
    write_given(json, "memory", task.resources->memory_mib);
    write_given(json, "gpus", task.resources->gpus);
    write_given(json, "partition", task.resources->partition);
  });
}

template <class T>
void put_in_place(std::vector<T>& items, T item) {
  std::erase_if(items, [&](const T& old) { return old.name == item.name; });
  items.push_back(std::move(item));
}

Result<> check_none_is_empty(const auto& callbacks) {
  for (const auto& [name, callback] : callbacks) {
    if (!callback) return bad_input(fmt::format("the callback \"{}\" is an empty function", name));
  }
  return {};
}

bool holds_utf8(const std::vector<Check>& checks) {
  return std::ranges::all_of(checks,
                             [](const Check& check) { return is_utf8(check.run) && is_utf8(check.expect); });
}

}  // namespace

Result<std::string> outline_json(const PlanOutline& outline) {
  TGRUN_TRY(check_budget(outline.budget_usd));
  std::string tasks;
  for (const TaskOutline& task : outline.tasks) {
    TGRUN_TRY(check_budget(task.budget_usd));
    const std::string line = json_object([&](JsonWriter& json) { write_outline(json, task); });
    if (!is_utf8(line))
      return bad_input(fmt::format("the task {} holds text that is not UTF-8", in_quotes(task.id)));
    tasks += (tasks.empty() ? "\n" : ",\n") + line;
  }
  return json_object([&](JsonWriter& json) {
    write_given(json, "name", outline.name);
    write_given(json, "goal", outline.goal);
    write_given(json, "workdir", outline.workdir);
    write_given(json, "worker", outline.worker);
    write_given(json, "reviewer", outline.reviewer);
    write_given(json, "isolation", outline.isolation);
    write_given(json, "sandbox", outline.sandbox);
    write_given(json, "setup", outline.setup);
    write_checks(json, outline.validation);
    write_given(json, "max_parallel", outline.max_parallel);
    write_given(json, "budget_usd", outline.budget_usd);
    write_given(json, "memory", outline.memory);
    json.key("tasks").raw('[' + tasks + ']');
  });
}

Result<> enrol(const Callbacks& callbacks, Roster& roster) {
  constexpr std::size_t max_name_bytes = 30;
  const auto add_worker = [&](const std::string& name) {
    put_in_place(roster.workers, {.name = name, .kind = WorkerKind::callback, .reports_cost = true});
  };
  TGRUN_TRY(check_none_is_empty(callbacks.executors));
  TGRUN_TRY(check_none_is_empty(callbacks.gates));
  TGRUN_TRY(check_none_is_empty(callbacks.reviewers));
  for (const auto& [name, executor] : callbacks.executors) add_worker(name);
  for (const auto& [name, reviewer] : callbacks.reviewers) add_worker(name);
  for (const auto& [name, tool] : callbacks.tools) {
    if (name.empty() || name.size() > max_name_bytes || to_lower(name) != name ||
        !std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '_' || c == '-'; }))
      return bad_input(fmt::format(
          "the tool \"{}\" must be named with at most 30 lower-case letters, digits, _ and -", name));
    if (!JsonParser().parse(tool.schema).is_object() || !is_utf8(tool.schema + tool.description))
      return bad_input(
          fmt::format("the tool \"{}\" needs a JSON object as its schema, and text in UTF-8", name));
    put_in_place(roster.servers, {.name = name, .is_callback = true});
  }
  return {};
}

Result<> check_budget(std::optional<double> usd) {
  if (!usd || (std::isfinite(*usd) && *usd >= 0)) return {};
  return bad_input(fmt::format("a budget must be a finite amount of dollars, not {}", *usd));
}

Result<> check_storable(const Plan& plan) {
  if (!is_utf8(plan.name) || !is_utf8(plan.goal) || !holds_utf8(plan.validation))
    return bad_input("the plan holds text that is not UTF-8");
  TGRUN_TRY(check_budget(plan.budget_usd));
  for (const TaskSpec& task : plan.tasks) {
    TGRUN_TRY(check_budget(task.options->budget_usd));
    std::string_view fault = task.id.empty() ? "has no id" : rule_broken_by_id(task.id);
    if (task.prompt.empty() == task.run.empty()) fault = R"(needs either a "prompt" or a "run")";
    if (!is_utf8(task.id) || !is_utf8(task.options->title) || !is_utf8(task.prompt) || !is_utf8(task.run) ||
        !holds_utf8(task.options->validation))
      fault = "holds text that is not UTF-8";
    if (!fault.empty()) return bad_input(fmt::format("the task {} {}", in_quotes(task.id), fault));
  }
  return {};
}

Result<> make_storable(Steering& steering) {
  for (std::string* text : {&steering.task, &steering.text, &steering.commit, &steering.edit.title,
                            &steering.edit.prompt, &steering.edit.run})
    *text = repair_utf8(*text);
  if (steering.verb != Steering::Verb::add) return {};
  return steering.addition ? check_storable(*steering.addition) : bad_input("there is nothing to add");
}

Result<> check_callbacks(const Plan& plan, const Callbacks& callbacks) {
  for (const TaskSpec& task : plan.tasks) {
    const auto require = [&](const auto& registered, const std::string& name,
                             std::string_view what) -> Result<> {
      if (registered.contains(name)) return {};
      return bad_input(
          fmt::format("task \"{}\" needs the {} \"{}\", a callback that this program has not registered",
                      task.id, what, name));
    };
    for (const auto* checks : {&task.options->validation, &plan.validation}) {
      for (const Check& check : *checks)
        TGRUN_TRY(check.is_callback ? require(callbacks.gates, check.run, "gate") : Result<>());
    }
    for (const std::string& tool : task.options->tools) {
      const McpServer* server = plan.find_server(tool);
      if (server != nullptr && server->is_callback) TGRUN_TRY(require(callbacks.tools, tool, "tool"));
    }
    for (std::uint32_t attempt = 1; attempt <= std::max<std::size_t>(plan.workers_of(task).size(), 1);
         ++attempt) {
      if (const std::string worker = plan.worker_of(task, attempt);
          !task.prompt.empty() && plan.is_callback(worker))
        TGRUN_TRY(require(callbacks.executors, worker, "executor"));
      if (const std::string reviewer = plan.reviewer_of(task, attempt);
          task.require_review && plan.is_callback(reviewer))
        TGRUN_TRY(require(callbacks.reviewers, reviewer, "reviewer"));
    }
  }
  return {};
}

}  // namespace tgrun
