#include "runtime/machine/loader/input_reader.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/placeholders.hpp"
#include "runtime/base/text/suggestion.hpp"
#include "runtime/core/plan/filling.hpp"
#include "runtime/core/plan/keys.hpp"
#include "runtime/core/plan/secrets.hpp"

namespace tgrun {
namespace {

Input read_input(const Field& entry, bool is_in_list) {
  Input input{.name = is_in_list ? entry.filled_text() : std::string(entry.key().text())};
  const auto refuse = [&](std::string_view why) {
    entry.diagnostics().error(is_in_list ? entry.location() : entry.key().location(),
                              fmt::format("the input {} {}", in_quotes(input.name), why));
  };
  if (!is_placeholder_name(input.name))
    refuse("needs another name: use letters, digits, - and _, and begin with a letter");
  if (normalized(input.name) == item_name) refuse(R"(needs another name, since ${item} is for "for_each")");
  if (is_in_list || !entry) return input;
  if (!entry.node().is(Node::Kind::map)) {
    refuse("must be a map, as in {default: VALUE, description: TEXT}");
    return input;
  }
  const Fields fields(entry.node(), keys::of<Input>, "an input", entry.diagnostics());
  if (fields["default"]) input.value = input.default_value = fields["default"].argument();
  return keys::read(fields, std::move(input));
}

Input* find_input(std::vector<Input>& inputs, std::string_view name) {
  const auto found =
      std::ranges::find(inputs, normalized(name), [](const Input& input) { return normalized(input.name); });
  return found == inputs.end() ? nullptr : &*found;
}

std::string objection_to_value(const Variable& given) {
  if (given.value.size() > limits::argument_bytes) return "is over the limit of 130,000 bytes";
  if (!is_utf8(given.value) || given.value.contains('\0')) return "is not UTF-8 text";
  if (holds_a_secret({variable_of_input(given.name).substr(input_prefix.size())}, given.value))
    return "looks like a secret, and an input is stored with the run and shown to workers. Name a variable "
           "under \"env\" instead, as in ${MY_KEY}";
  return {};
}

/// Whether the script has a variable of its own by that name: the word stands there without a `$`, and is
/// set.
bool sets_variable(std::string_view script, std::string_view name) {
  std::string_view command;
  std::string words = replace_all(replace_all(script, "\n", " ; "), ";", " ; ");
  std::ranges::replace_if(words, [](char c) { return std::string_view("\t(|&'\"").contains(c); }, ' ');
  for (const std::string_view word : split(words, ' ')) {
    if (word == ";" || is_one_of(word, "for read local getopts export")) command = word == ";" ? "" : word;
    if (word.starts_with(fmt::format("{}=", name)) || (word == name && !command.empty())) return true;
  }
  return false;
}

/// Finds the places where a plan's author has meant a value, and none would come.
class PlaceholderChecker {
 public:
  PlaceholderChecker(const Plan& plan, const TaskSpec& task, SourceLocation location,
                     Diagnostics& diagnostics)
      : variables_(plan.env_of(task)),
        has_inputs_(!plan.inputs.empty()),
        location_(location),
        diagnostics_(&diagnostics) {
    for (const Input& input : plan.inputs) names_.push_back(input.name);
    if (task.is_fan_out()) names_.emplace_back(item_name);
  }

  /// In a plan without inputs, `${name}` is far more often code that the prompt speaks of.
  void check_text(std::string_view text, SourceLocation location) const {
    const auto is_known = [&](std::string_view name) { return std::ranges::count(names_, name) > 0; };
    const bool names_own_value = std::ranges::any_of(placeholders_in(text), is_known);
    for (const std::string_view name : placeholders_in(text)) {
      if (is_known(name)) continue;
      const std::string hint = did_you_mean(name, names_);
      if (!(has_inputs_ && to_lower(name) == name) && (hint.empty() || names_own_value)) continue;
      const char* lack = name == item_name ? R"(stands in a task without "for_each")"
                                           : R"(is not among the plan's "inputs")";
      diagnostics_->error(
          location.line == 0 ? location_ : location,
          fmt::format("${{{0}}} {1}.{2} To keep it as text, write $${{{0}}}.", name, lack, hint));
    }
  }

  void check_command(std::string_view script) const {
    for (const std::string_view name : placeholders_in(script)) {
      if (std::ranges::count(names_, name) == 0 || sets_variable(script, name) ||
          std::ranges::count(variables_, name, &Variable::name) > 0)
        continue;
      diagnostics_->error(
          location_,
          fmt::format(R"(a command has ${{{}}}, and nothing is ever put into a command. Write "${}".)", name,
                      name == item_name ? item_variable : variable_of_input(name)));
    }
    for (auto at = script.find(input_prefix); has_inputs_ && at != std::string_view::npos;
         at = script.find(input_prefix, at + 1)) {
      const std::string_view rest = script.substr(at);
      const std::string variable(rest.begin(),
                                 std::ranges::find_if(rest, [](char c) { return !is_alnum(c) && c != '_'; }));
      const auto known = names_ | std::views::transform(variable_of_input);
      if (variable != input_prefix && std::ranges::count(known, variable) == 0)
        diagnostics_->error(location_,
                            fmt::format(R"(a command reads ${}, which is for none of the plan's "inputs".{})",
                                        variable, did_you_mean(variable, known)));
    }
  }

  void check_steps(const std::vector<Check>& checks, const std::vector<ServiceSpec>& services) const {
    for (const Check& check : checks) {
      check_command(check.run);
      check_text(check.expect, {});
    }
    for (const ServiceSpec& service : services)
      check_command(fmt::format("{}\n{}", service.run, service.ready));
  }

 private:
  std::vector<std::string> names_;
  std::vector<Variable> variables_;
  bool has_inputs_;
  SourceLocation location_;
  Diagnostics* diagnostics_;
};

}  // namespace

std::vector<Input> read_inputs(const Field& field, const LoadOptions& options, Diagnostics& diagnostics) {
  const bool is_list = field && field.node().is(Node::Kind::list);
  std::vector<Input> inputs;
  for (const Field& entry : is_list ? field.items() : field.entries()) {
    Input input = read_input(entry, is_list);
    if (find_input(inputs, input.name) != nullptr)
      field.reject(fmt::format("has {} twice", in_quotes(input.name)));
    inputs.push_back(std::move(input));
  }
  const auto names = inputs | std::views::transform(&Input::name);
  for (const Variable& value : options.inputs) {
    if (Input* input = find_input(inputs, value.name)) {
      input->value = value.value;
    } else if (!options.ignores_unknown_inputs) {
      diagnostics.error(
          field.location(),
          fmt::format("the plan has no input {}.{}", in_quotes(repair_utf8(value.name)),
                      inputs.empty() ? "" : fmt::format(" It has: {}", fmt::join(names, ", "))));
    }
  }
  for (const Input& input : inputs) {
    if (const std::string objection = objection_to_value({input.name, input.value.value_or("")});
        !objection.empty())
      diagnostics.error(field.location(),
                        fmt::format("the value of the input {} {}", in_quotes(input.name), objection));
  }
  return inputs;
}

void fill_tasks(Plan& plan, const PerTask<TaskLocations>& locations, Diagnostics& diagnostics) {
  for (const TaskIndex index : plan.tasks.indices()) {
    TaskSpec& task = plan.tasks[index];
    const TaskLocations& where = locations[index];
    if (where.id.line == 0) continue;
    if (plan.inputs.empty() && !task.is_fan_out()) {
      if (task.prompt.contains("${item}"))
        diagnostics.warn(where.prompt.location(),
                         R"(${item} stays as it is, since the task has no "for_each")");
      continue;
    }
    const PlaceholderChecker checker(plan, task, where.id, diagnostics);
    checker.check_text(task.prompt, where.prompt.location());
    checker.check_text(task.options->title, {});
    checker.check_command(task.run);
    checker.check_steps(task.options->validation, task.options->services);
    if (task.is_fan_out()) continue;
    if (auto filled = with_values(plan, task)) {
      task = std::move(*filled);
    } else {
      diagnostics.error(where.id, fmt::format("in task {}, {}", in_quotes(task.id), filled.error().message));
    }
  }
}

void fill_plan(Plan& plan, const Fields& fields, bool is_from_model, Diagnostics& diagnostics) {
  if (plan.inputs.empty()) return;
  const auto checker_at = [&](const char* key) {
    return PlaceholderChecker(plan, {}, fields[key].location(), diagnostics);
  };
  checker_at("goal").check_text(plan.goal, {});
  checker_at("validation").check_steps(plan.validation, {});
  checker_at("services").check_steps({}, plan.services);
  checker_at("setup").check_command(plan.setup.run);
  if (const auto filled = fill_in_inputs(plan, is_from_model); !filled)
    diagnostics.error(fields["inputs"].location(), filled.error().message);
}

}  // namespace tgrun
