#include "runtime/attempt/steps/step_environment.hpp"

#include <array>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/plan/filling.hpp"
#include "runtime/core/plan/secrets.hpp"
#include "runtime/machine/reach/variables.hpp"

namespace tgrun {
namespace {

/// Those of `gh` and `glab`.
constexpr std::array forge_tokens{
    "GH_TOKEN",     "GITHUB_TOKEN",        "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
    "GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "GLAB_TOKEN",          "OAUTH_TOKEN",
    "CI_JOB_TOKEN"};

/// With one, a step could push. So with or without a sandbox, it has only those that the plan names in full.
void withhold_forge_tokens(Environment& environment, const SandboxSpec& sandbox) {
  for (const char* name : forge_tokens) {
    auto value = own_variable(name);
    if (value && std::ranges::count(sandbox.variables, name) == 0)
      environment.withhold({name, std::move(*value)});
  }
}

void lead_into_slot(Environment& environment, const StepPaths& paths) {
  const auto mapped = [&](const Path& entry) -> std::string {
    std::error_code error;
    for (const Path& path : {entry.lexically_normal(), weakly_canonical(entry, error)}) {
      if (entry.is_absolute() && is_within(path, paths.checkout) && !is_within(path, paths.root)) {
        return path == paths.checkout ? paths.root : paths.root / path.lexically_relative(paths.checkout);
      }
    }
    return entry;
  };
  for (const char* name : {"PATH", "PYTHONPATH", "NODE_PATH"}) {
    const auto value = environment.find(name);
    if (value)
      environment.set(name,
                      fmt::to_string(fmt::join(split(*value, ':') | std::views::transform(mapped), ":")));
  }
  if (const auto users = environment.find("VIRTUAL_ENV"); users && mapped(*users) != *users) {
    path_exists(mapped(*users)) ? environment.set("VIRTUAL_ENV", mapped(*users))
                                : environment.unset("VIRTUAL_ENV");
  }
  // As tgrun inherits them in a git hook.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "OLDPWD"})
    environment.unset(name);
}

/// A setup has only the inputs that are among its variables, since what it makes serves other runs too.
void set_values(Environment& environment, const Dispatch& dispatch, bool is_setup) {
  const TaskSpec& task = dispatch.owner_spec();
  // This tgrun may itself be a step of another run.
  environment.unset(item_variable);
  if (is_setup) return;
  for (const auto& [name, value] : dispatch.plan->input_values())
    environment.set(variable_of_input(name), value);
  if (task.options->item && !dispatch.hides_item) environment.set(item_variable, task.options->item->text);
}

/// Whether a sandbox of the plan lets the variable in by its name.
bool is_listed(const Plan& plan, const std::string& name) {
  const auto lists = [&](const SandboxSpec& spec) {
    return std::ranges::any_of(spec.variables, std::bind_front(fits_one_of, std::cref(name)));
  };
  return names_a_credential(name) &&
         (lists(plan.sandbox) || std::ranges::any_of(plan.tasks, [&](const TaskSpec& task) {
            return task.options->sandbox && lists(*task.options->sandbox);
          }));
}

}  // namespace

Result<Environment> step_environment(const Dispatch& dispatch, const RunFolder& folder,
                                     const StepPaths& paths, const Secrets& secrets, const WorkerSpec* worker,
                                     bool is_setup) {
  const TaskSpec& task = dispatch.owner_spec();
  const Role role = is_check(dispatch.role) ? Role::gate : dispatch.role;
  Environment environment;
  environment.know(secrets.values);
  withhold_forge_tokens(environment, is_setup ? dispatch.plan->sandbox : dispatch.plan->sandbox_of(task));
  environment.set("PWD", paths.directory);
  environment.set("TGRUN_RUN", folder.id());
  environment.set("TGRUN_TASK", task.id);
  environment.set("TGRUN_ATTEMPT", std::to_string(dispatch.attempt));
  environment.set("TGRUN_ROLE", std::string(is_setup ? "setup" : name_of(role)));
  environment.set("TGRUN_SLOT", std::to_string(dispatch.slot));
  environment.set("TGRUN_OUTPUTS", folder.outputs());
  if (dispatch.feedback.empty()) {
    environment.unset("TGRUN_FEEDBACK");  // This tgrun may itself be a task's retry.
  } else {
    environment.set("TGRUN_FEEDBACK", folder.feedback(dispatch.spec().id, dispatch.attempt));
  }
  set_values(environment, dispatch, is_setup);
  const auto variables = is_setup ? dispatch.plan->env_of_setup() : dispatch.plan->env_of(task);
  TGRUN_TRY(environment.apply(variables));
  if (worker != nullptr) TGRUN_TRY(environment.apply(worker->env));
  for (const std::string& key : key_variables(*dispatch.plan)) {
    const bool is_asked_for = std::ranges::count(variables, key, &Variable::name) > 0;
    if ((is_setup || role == Role::gate) && !is_asked_for) environment.unset(key);
    // With a key in sight, a CLI bills that and not the subscription.
    if (worker != nullptr && worker->is_subscription && !key.contains("OAUTH")) environment.unset(key);
  }
  if (paths.is_own_copy()) lead_into_slot(environment, paths);
  return environment;
}

std::vector<std::string> secret_values(const Plan& plan) {
  const auto keys = key_variables(plan);
  std::set<std::string> values;
  for (const std::string& key : keys) values.insert(own_variable(key.c_str()).value_or(""));
  for (const char* token : forge_tokens) values.insert(own_variable(token).value_or(""));
  const auto add = [&](const std::vector<Variable>& variables) {
    for (const Variable& variable : variables) {
      if (!variable.value.contains("${")) continue;
      Environment environment;
      environment.know(plan.secrets.values);
      if (!environment.apply({&variable, 1})) continue;
      const std::string value = *environment.find(variable.name);
      if (holds_a_secret(variable, value) || std::ranges::count(keys, variable.name) > 0)
        values.insert(value);
    }
  };
  add(plan.env_of_setup());
  for (const Variable& variable : Environment().inherited()) {
    if (is_listed(plan, variable.name) && holds_a_secret(variable, variable.value))
      values.insert(variable.value);
  }
  for (const TaskSpec& task : plan.tasks) add(task.options->env);
  for (const WorkerSpec& worker : plan.workers) add(worker.env);
  for (const McpServer& server : plan.mcp_servers) add(server.env);
  values.erase("");
  return {values.begin(), values.end()};
}

}  // namespace tgrun
