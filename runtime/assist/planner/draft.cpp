#include "runtime/assist/planner/draft.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/assist/planner/project_commands.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/suggestion.hpp"
#include "runtime/core/plan/keys.hpp"

namespace tgrun {

std::string scalar_text(JsonValue value) {
  return value.is_number() ? json_source(value) : std::string(json_text(value));
}

std::vector<std::string> scalar_texts(JsonValue value) {
  std::vector<std::string> texts;
  for (const JsonValue& item : value.is_array() ? json_items(value) : std::vector{value}) {
    if (std::string text = scalar_text(item); !text.empty()) texts.push_back(std::move(text));
  }
  return texts;
}

std::vector<std::string> Draft::Task::deps() const {
  return keys.contains("deps") ? scalar_texts(JsonParser().parse(keys.at("deps")))
                               : std::vector<std::string>();
}

std::string Draft::Task::label() const {
  for (const char* key : {"title", "prompt", "run", "description"}) {
    if (keys.contains(key)) return scalar_text(JsonParser().parse(keys.at(key)));
  }
  return {};
}

void Draft::settle_for_each(Keys& task) {
  if (task["for_each"].empty() || task["deps"].empty()) return;
  const auto items = scalar_texts(JsonParser().parse(task["for_each"]));
  const auto deps = scalar_texts(JsonParser().parse(task["deps"]));
  if (items.size() == 1 && std::ranges::count(deps, items.front()) > 0)
    task["for_each"] = to_json(items.front());
}

Draft::Keys Draft::keys_of(JsonValue object) {
  Keys found;
  const auto entries = json_as<simdjson::dom::object>(object);
  if (!entries) return found;
  for (const auto entry : *entries) {
    const std::string spelling = normalized(entry.key);
    const std::span<const Key> task_keys = keys::of<TaskSpec>;
    const auto known = std::ranges::find(task_keys, spelling, &Key::spelling);
    // Some models fill each optional argument with an empty value.
    const std::string value = entry.value.is_null() ? "" : simdjson::minify(entry.value);
    found[known == task_keys.end() ? spelling : std::string(known->name())] =
        value == R"("")" || value == "[]" ? "" : value;
  }
  return found;
}

std::string Draft::json_of(const Keys& keys) {
  return json_object([&](JsonWriter& json) {
    for (const auto& [key, value] : keys) {
      if (!value.empty()) json.key(key).raw(value);
    }
  });
}

Result<Draft> Draft::open(Keys settings, LoadOptions options) {
  std::erase_if(settings, [](const auto& entry) { return entry.second.empty(); });
  if (settings.contains("tasks")) return bad_input("a draft starts with no tasks; add each with create_task");
  Draft draft;
  draft.options_ = std::move(options);
  draft.settings_ = std::move(settings);
  TGRUN_TRY(draft.check_alone(std::nullopt));
  return draft;
}

Result<Draft> Draft::read(std::string_view json, LoadOptions options) {
  JsonParser parser;
  const JsonValue plan = parser.parse(json);
  Keys settings = keys_of(plan);
  settings.erase("tasks");
  Draft draft = TGRUN_TRY(open(std::move(settings), std::move(options)));
  for (const JsonValue& task : json_items(plan["tasks"])) TGRUN_TRY(draft.create(keys_of(task)));
  return draft;
}

Result<std::string> Draft::create(Keys keys) {
  constexpr std::size_t max_tasks = 500;
  if (tasks_.size() == max_tasks)
    return bad_input("a draft holds at most 500 tasks. Write a larger plan to a file, and run that.");
  settle_for_each(keys);
  std::erase_if(keys, [](const auto& entry) { return entry.second.empty(); });
  for (std::size_t number = tasks_.size() + 1; !keys.contains("id"); ++number) {
    if (const std::string id = fmt::format("t{}", number); !find(id)) keys["id"] = to_json(id);
  }
  const Task task{scalar_text(JsonParser().parse(keys.at("id"))), std::move(keys)};
  if (find(task.id))
    return bad_input(fmt::format(
        "the draft has a task \"{}\" already. Change it with update_task, or choose another id.", task.id));
  TGRUN_TRY(check_alone(task));
  return tasks_.emplace_back(task).id;
}

Result<> Draft::update(const std::string& id, const Keys& changes) {
  Task& task = *TGRUN_TRY(find(id));
  Task changed = task;
  for (const auto& [key, value] : changes) changed.keys[key] = value;
  settle_for_each(changed.keys);
  std::erase_if(changed.keys, [](const auto& entry) { return entry.second.empty(); });
  TGRUN_TRY(check_alone(changed));
  task = std::move(changed);
  return {};
}

Result<> Draft::remove(const std::string& id) {
  tasks_.erase(TGRUN_TRY(find(id)));
  return {};
}

Result<std::vector<Draft::Task>::iterator> Draft::find(const std::string& id) {
  const auto found = std::ranges::find(tasks_, id, &Task::id);
  if (found != tasks_.end()) return found;
  return bad_input(fmt::format("the draft has no task \"{}\".{}", id,
                               did_you_mean(id, tasks_ | std::views::transform(&Task::id))));
}

void Draft::settle_setup(const std::string& given) {
  if (given.empty() && settings_.contains("setup")) return;
  const auto plan = parse_plan(json(), "draft.json", options_).plan;
  if (!plan || !plan->uses_worktrees()) return;
  const auto gate = plan->gate_of(plan->tasks.front());
  const std::string setup = choose_setup(given, options_.directory, gate.empty() ? "" : gate.front().run);
  settings_["setup"] = setup.empty() ? "" : to_json(setup);
}

TaskGraph Draft::graph() const {
  TaskGraph graph;
  for (const Task& task : tasks_) std::ignore = graph.add(task.id, task.deps());
  return graph;
}

std::string Draft::faults() const {
  return tasks_.empty() ? "it has no task; add one with create_task" : faults_of(tasks_);
}

std::string Draft::json_with(const std::vector<Task>& tasks) const {
  Keys plan = settings_;
  std::string lines;
  for (const Task& task : tasks) lines += (lines.empty() ? "\n" : ",\n") + json_of(task.keys);
  plan["tasks"] = '[' + lines + ']';
  return json_of(plan) + '\n';
}

/// Without their locations, since the model has never seen this text.
std::string Draft::faults_of(const std::vector<Task>& tasks) const {
  const LoadedPlan loaded = parse_plan(json_with(tasks), "draft.json", options_);
  std::string lines;
  for (const Diagnostic& diagnostic : loaded.diagnostics.all()) {
    if (diagnostic.is_error) lines += (lines.empty() ? "" : "\n") + diagnostic.message;
  }
  return lines;
}

/// Between stand-ins for the tasks that it names, which may be yet to come. They also see to it that the plan
/// is not empty, and has the isolation of one with a prompt.
Result<> Draft::check_alone(std::optional<Task> task) const {
  std::vector<Task> tasks;
  const auto add_stand_in = [&](std::string id) {
    if (task && task->id == id) id += "-2";
    id = to_json(id);
    tasks.push_back({.keys = {{"id", id}, {"prompt", id}, {"require_review", "true"}}});
    return id;
  };
  const std::string earlier = add_stand_in("earlier");
  if (task) {
    Keys& keys = task->keys;
    const auto names_a_task = [&](const char* key) {
      return keys.contains(key) && !scalar_text(JsonParser().parse(keys.at(key))).empty();
    };
    keys["deps"] = earlier;
    if (names_a_task("for_each")) keys["for_each"] = earlier;
    if (names_a_task("red_until")) keys["red_until"] = add_stand_in("later");
    tasks.push_back(std::move(*task));
  }
  const std::string faults = faults_of(tasks);
  if (faults.empty()) return {};
  return bad_input(faults);
}

}  // namespace tgrun
