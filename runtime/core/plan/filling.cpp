#include "runtime/core/plan/filling.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "messages/path.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/placeholders.hpp"
#include "runtime/core/plan/diagnostics.hpp"

namespace tgrun {
namespace {

std::string unescaped(std::string_view text) {
  return replace_all(text, "$${", "${");
}

bool stays_below_workdir(const std::string& path) {
  const Path normal = Path(path).lexically_normal();
  const std::string first = normal.empty() ? "." : normal.begin()->native();
  return normal.is_relative() && !is_one_of(first, ". .. .git") && !path.starts_with('~');
}

class Filler {
 public:
  Filler(const Plan& plan, const std::optional<Item>& item, bool is_from_model)
      : values_(plan.input_values()), has_item_(item.has_value()), is_from_model_(is_from_model) {
    if (item) values_.push_back({std::string(item_name), item->text});
  }

  [[nodiscard]] std::optional<std::string> value_of(std::string_view name) const {
    const auto found = std::ranges::find(values_, name, &Variable::name);
    return found == values_.end() ? std::nullopt : std::optional(found->value);
  }

  void fill(std::string& text) const {
    text = fill_placeholders(text, std::bind_front(&Filler::value_of, this), unescaped);
  }

  void fill(std::vector<Check>& checks) const {
    for (Check& check : checks) fill(check.expect);
  }

  /// Their other references expand when a step starts, and none in a value may.
  void fill(std::vector<Variable>& variables) const {
    const auto escaped = [this](std::string_view name) -> std::optional<std::string> {
      const auto named = std::ranges::find_if(values_, [&](const Variable& value) {
        return name == value.name ||
               name == (value.name == item_name ? item_variable : variable_of_input(value.name));
      });
      return named == values_.end() ? std::nullopt : std::optional(replace_all(named->value, "${", "$${"));
    };
    for (Variable& variable : variables)
      variable.value =
          fill_placeholders(variable.value, escaped, [](std::string_view rest) { return std::string(rest); });
  }

  /// An item may come from a worker, so it names one path below the working directory, and no more.
  [[nodiscard]] Result<> fill_paths(std::string_view key, std::vector<std::string>& paths) const {
    for (std::string& path : paths) {
      const bool names_item = has_item_ && std::ranges::count(placeholders_in(path), item_name) > 0;
      const std::string pattern = path;
      fill(path);
      if (path == pattern) continue;
      const bool may_lead_out = key == "context" && !names_item && !is_from_model_;
      if (!may_lead_out && !stays_below_workdir(path))
        return bad_input(fmt::format("\"{}\" would name {}, which is not a path below the working directory",
                                     key, in_quotes(path)));
      if (names_item && contains_any(values_.back().value, {"*", "?"}))
        return bad_input(
            fmt::format("\"{}\" would name {}, and an item cannot be a pattern", key, in_quotes(path)));
      path = Path(path).lexically_normal();
      if (path.size() > 1 && path.ends_with('/')) path.pop_back();
    }
    return {};
  }

 private:
  std::vector<Variable> values_;
  bool has_item_;
  bool is_from_model_;
};

}  // namespace

std::string variable_of_input(std::string_view name) {
  std::string variable(input_prefix);
  for (const char c : replace_all(name, "-", "_"))
    variable += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return variable;
}

std::string describe_missing_inputs(const Plan& plan) {
  constexpr std::size_t max_bytes = 200;
  std::string lines;
  for (const Input& input : plan.inputs) {
    if (input.value) continue;
    lines += fmt::format("\n  --set {}=VALUE{}{}", input.name, input.description.empty() ? "" : "   ",
                         headline(input.description, max_bytes));
  }
  return lines.empty() ? lines : "the plan needs a value for each of these inputs:" + lines;
}

std::string with_inputs(const Plan& plan, std::string text) {
  Filler(plan, std::nullopt, false).fill(text);
  return text;
}

Result<TaskSpec> with_values(const Plan& plan, TaskSpec task) {
  TaskOptions own = *task.options;
  const Filler filler(plan, own.item, task.is_from_model);
  own.prompt_pattern = task.prompt;
  filler.fill(task.prompt);
  if (own.prompt_pattern == task.prompt) own.prompt_pattern.clear();
  if (trim(task.prompt).empty() && task.run.empty()) return bad_input("the prompt would be empty");
  filler.fill(own.title);
  filler.fill(own.validation);
  filler.fill(own.env);
  for (std::string& lock : own.locks) filler.fill(lock);
  TGRUN_TRY(filler.fill_paths("context", own.context));
  TGRUN_TRY(filler.fill_paths("may_change", own.may_change));
  TGRUN_TRY(filler.fill_paths("protect", own.protect));
  TGRUN_TRY(filler.fill_paths("artifacts", own.artifacts));
  task.options = std::move(own);
  return task;
}

Result<> fill_in_inputs(Plan& plan, bool is_from_model) {
  const Filler filler(plan, std::nullopt, is_from_model);
  filler.fill(plan.name);
  filler.fill(plan.goal);
  filler.fill(plan.validation);
  filler.fill(plan.env);
  // What a setup makes serves other runs too, and is made again only if one of its variables differs.
  for (const Variable& input : plan.input_values()) {
    const std::string variable = variable_of_input(input.name);
    if (plan.setup.run.contains(variable))
      plan.setup.env.push_back({variable, fmt::format("${{{}}}", input.name)});
  }
  filler.fill(plan.setup.env);
  TGRUN_TRY(filler.fill_paths("context", plan.context));
  TGRUN_TRY(filler.fill_paths("may_change", plan.may_change));
  return filler.fill_paths("protect", plan.protect);
}

std::string edit_around_values(const Plan& plan, const TaskSpec& task,
                               const std::function<std::string(std::string_view)>& edit) {
  if (task.options->prompt_pattern.empty()) return edit(task.prompt);
  const Filler filler(plan, task.options->item, task.is_from_model);
  return fill_placeholders(task.options->prompt_pattern, std::bind_front(&Filler::value_of, &filler),
                           [&](std::string_view rest) { return edit(unescaped(rest)); });
}

}  // namespace tgrun
