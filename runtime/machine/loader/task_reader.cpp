#include "runtime/machine/loader/task_reader.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/suggestion.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/core/plan/grants.hpp"
#include "runtime/core/plan/keys.hpp"
#include "runtime/core/plan/limits.hpp"
#include "runtime/core/plan/plan_check.hpp"
#include "runtime/core/plan/roles.hpp"
#include "runtime/machine/loader/item_reader.hpp"
#include "runtime/machine/loader/prose.hpp"

namespace tgrun {
namespace {

bool is_prose(const Check& check) {
  return check.run.empty();
}

std::string read_id(const Field& field) {
  std::string id = field.filled_text();
  if (const std::string_view rule = rule_broken_by_id(id); !rule.empty())
    field.diagnostics().error(field.location(), fmt::format("the task id {} {}", in_quotes(id), rule));
  return id;
}

void hold_to_policy(const Field& command, const CommandPolicy& policy) {
  // A command that is over its limit is refused for that, and not read first.
  const std::string script = command.text();
  const std::string objection = script.size() > limits::argument_bytes ? "" : policy.objection_to(script);
  if (objection.empty()) return;
  command.reject(fmt::format(
      "is refused by the command policy: {}. The `policy` of your tgrun config can allow it.", objection));
}

ServiceSpec read_service(const Field& entry, const CommandPolicy& policy) {
  constexpr std::size_t max_name_bytes = 30;  // It is part of a file's name.
  const std::string name(entry.key().text());
  if (name.size() > max_name_bytes || !is_variable_name(replace_all(name, "-", "_")))
    entry.reject("is no name for a service: use up to 30 letters, digits, - and _, and begin with a letter");
  if (!entry || !entry.node().is(Node::Kind::map)) {
    entry.reject(R"(must be a map with "run" and "ready")");
    return {name};
  }
  const Fields fields(entry.node(), keys::of<ServiceSpec>, "a service", entry.diagnostics());
  if (!fields["run"].mentioned()) entry.reject(R"(needs a "run": the command that starts the server)");
  if (!fields["ready"].mentioned())
    entry.reject(R"(needs a "ready": a command that succeeds once the server answers, such as pg_isready)");
  hold_to_policy(fields["run"], policy);
  hold_to_policy(fields["ready"], policy);
  return keys::read(fields, ServiceSpec{name});
}

Check read_check(const Field& step, const CommandPolicy& policy, GuardReader& guards) {
  if (to_lower(step.node().text()).starts_with("run:")) {
    step.reject(
        "has text that looks like a check, and text is never run. Write `run: COMMAND`, with a space and no "
        "quotes around it all.");
  }
  if (const std::string_view text = step.node().text();
      text.size() <= limits::argument_bytes && reads_as_command(text)) {
    step.reject(fmt::format(
        "has text that reads as a command, and text is never run. Write `run: {0}` to have it run, or "
        "`expect: {0}` for the reviewer to judge.",
        headline(trim(text, "` \n"), 100)));
  }
  if (!step.node().is(Node::Kind::map)) return {.expect = step.filled_text()};
  const Fields fields(step.node(), keys::of<Check>, "a validation step", step.diagnostics());
  const Field work = fields["call"].mentioned() ? fields["call"] : fields["run"];
  if (fields["call"].mentioned() && fields["run"].mentioned())
    step.reject(R"(has a step with both "run" and "call")");
  if (!work.mentioned() && !fields["expect"].mentioned()) {
    step.reject("has a step with neither \"run\" nor \"expect\"");
  }
  hold_to_policy(fields["run"], policy);
  for (const Field& field :
       {fields["must_fail_first"], fields["holdout"], fields["lasting"], fields["report"]}) {
    if (field && !work) field.reject("needs a \"run\" beside it");
  }
  Check check = keys::read(fields, guards.holdout(fields["holdout"]));
  check.is_callback = fields["call"].mentioned();
  if (check.is_callback) check.run = work.command();
  if (!work) check.expect = fields["expect"].filled_text();
  return check;
}

}  // namespace

TaskSettings read_settings(const Fields& fields, TaskSettings wider) {
  keys::read_into(wider.require_review, keys::require_review, fields);
  keys::read_into(wider.max_attempts, keys::max_attempts, fields);
  keys::read_into(wider.timeout, keys::timeout, fields);
  return wider;
}

std::vector<Check> read_validation(const Field& validation, const CommandPolicy& policy,
                                   GuardReader& guards) {
  std::vector<Check> checks;
  for (const Field& step : validation.items()) checks.push_back(read_check(step, policy, guards));
  return checks;
}

std::vector<ServiceSpec> read_services(const Field& field, const CommandPolicy& policy) {
  std::vector<ServiceSpec> services;
  for (const Field& entry : field.entries()) services.push_back(read_service(entry, policy));
  return services;
}

TaskReader::TaskReader(const Plan& plan, const Roster& roster, GuardReader& guards, TaskSettings settings,
                       Diagnostics& diagnostics, std::optional<ModelBounds> bounds)
    : plan_(&plan),
      roster_(&roster),
      guards_(&guards),
      settings_(settings),
      diagnostics_(&diagnostics),
      bounds_(std::move(bounds)),
      plan_has_gate_(!std::ranges::all_of(plan.validation, is_prose)),
      plan_has_prose_(std::ranges::any_of(plan.validation, is_prose)) {
  for (const Phase& phase : plan.phases) phases_.insert(phase.id);
}

std::pair<TaskSpec, TaskLocations> TaskReader::read(const Node& node, const Field& name) const {
  const Fields fields(node, keys::of<TaskSpec>, "a task", *diagnostics_);
  const Field id = name ? name : fields["id"];
  if (!node.is(Node::Kind::map)) return {{.id = read_id(id)}, {.id = id.location()}};
  if (!id.mentioned()) diagnostics_->error(node.location(), "this task has no \"id\"");
  if (name && fields["id"] && fields["id"].text() != name.text()) {
    fields["id"].reject("differs from the task's key, " + in_quotes(name.text()));
  }

  const TaskSettings settings = read_settings(fields, settings_);
  TaskOptions by_hand{.validation = read_validation(fields["validation"], roster_->policy, *guards_),
                      .staffing = read_staffing(fields, *roster_),
                      .sandbox = guards_->sandbox(fields["sandbox"], plan_->sandbox),
                      .services = read_services(fields["services"], roster_->policy)};
  TaskSpec task = keys::read(
      fields, TaskSpec{.id = read_id(id), .options = std::move(by_hand), .timeout = settings.timeout},
      *guards_);
  const SourceLocation location = id.mentioned() ? id.location() : node.location();
  const Field prompt = read_work(fields, location, task);
  if (fields["red_until"]) guards_->need_worktrees(fields["red_until"]);
  if (auto for_each = read_for_each(fields["for_each"], task, *plan_))
    task.options.edit().for_each = std::move(for_each);
  read_agent_and_tools(fields, task);
  decide_review(settings, location, task);
  if (bounds_) {
    bounds_->check(node, *roster_, *diagnostics_);
    ModelBounds::confine(task, *plan_, location, *diagnostics_);
  }
  const bool is_bare_command =
      !task.run.empty() && task.options->validation.empty() && plan_->validation.empty() && !task.approve;
  task.max_attempts = settings.max_attempts.value_or(is_bare_command ? 1 : 3);
  if (const std::string& phase = task.options->phase;
      !phase.empty() && !phases_.empty() && !phases_.contains(phase)) {
    fields["phase"].reject(fmt::format("names {}, which is not under \"phases\".{}", in_quotes(phase),
                                       did_you_mean(phase, phases_ | std::views::take(100))));
  }
  return {std::move(task), TaskLocations{location, fields["deps"], prompt, fields["for_each"]}};
}

Field TaskReader::read_work(const Fields& fields, SourceLocation location, TaskSpec& task) const {
  const Field run = fields["run"];
  const Field prompt =
      fields["prompt"].mentioned() || run.mentioned() ? fields["prompt"] : fields["description"];
  if (!fields["prompt"].mentioned()) task.prompt = prompt.filled_text();
  if (run.mentioned() == prompt.mentioned()) {
    diagnostics_->error(
        location,
        fmt::format(fmt::runtime(run.mentioned() ? R"(task {} has both "prompt" and "run"; keep one)"
                                                 : R"(task {} needs a "prompt" or a "run")"),
                    in_quotes(task.id)));
  }
  return prompt;
}

void TaskReader::read_agent_and_tools(const Fields& fields, TaskSpec& task) const {
  const Field agent = fields["agent"];
  for (const Field& field : {agent, fields["tools"]}) {
    if (!field.items().empty() && !task.run.empty())
      field.reject(R"(is for a worker, and a task with "run" has none)");
  }
  read_grants(fields["tools"], roster_->servers, task);
  if (task.prompt.empty()) return;
  const std::string name = agent ? normalized(agent.filled_text()) : default_role;
  const AgentRole* role = find_named(roster_->roles, name);
  if (role == nullptr) {
    agent.reject(fmt::format("names {}, which is neither built in nor under \"roles\".{}", in_quotes(name),
                             did_you_mean(name, roster_->roles | std::views::transform(&AgentRole::name))));
  } else if (name != default_role || !role->instructions.empty() || !role->can.write || !role->can.exec) {
    task.options.edit().agent = name;
  }
}

void TaskReader::decide_review(const TaskSettings& settings, SourceLocation location, TaskSpec& task) const {
  const bool has_prose = plan_has_prose_ || std::ranges::any_of(task.options->validation, is_prose);
  const bool has_gate = plan_has_gate_ || !std::ranges::all_of(task.options->validation, is_prose);
  task.require_review = settings.require_review.value_or(!task.prompt.empty() || has_prose);
  if (task.require_review) return;
  if (!task.prompt.empty() && !has_gate) {
    if (bounds_) return;  // For a model it is an error.
    diagnostics_->warn(location,
                       fmt::format("task {} has neither a gate nor a review, so nothing verifies what "
                                   "its worker says",
                                   in_quotes(task.id)));
  } else if (has_prose) {
    diagnostics_->warn(
        location,
        fmt::format("task {} has no review, so nobody checks its validation in prose", in_quotes(task.id)));
  }
}

}  // namespace tgrun
