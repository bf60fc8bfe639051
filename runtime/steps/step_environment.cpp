#include "runtime/steps/step_environment.hpp"

#include <fmt/format.h>

#include "runtime/text/ascii.hpp"

namespace tgrun {
namespace {

constexpr std::array provider_keys{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
                                   "OPENAI_API_KEY",    "CODEX_API_KEY",        "GEMINI_API_KEY",
                                   "GOOGLE_API_KEY",    "OPENROUTER_API_KEY"};

void lead_into_slot(Environment& environment, const Site& site) {
  const auto mapped = [&](const Path& entry) -> std::string {
    std::error_code error;
    for (const Path& path : {entry.lexically_normal(), weakly_canonical(entry, error)}) {
      if (entry.is_absolute() && is_within(path, site.checkout) && !is_within(path, site.root)) {
        return path == site.checkout ? site.root : site.root / path.lexically_relative(site.checkout);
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

}  // namespace

Result<Environment> step_environment(const StepOrder& order, const RunFolder& folder, const Site& site,
                                     const WorkerSpec* worker, bool is_setup) {
  const TaskSpec& task = order.owner_spec();
  const Role role = is_check(order.step.role) ? Role::gate : order.step.role;
  Environment environment;
  environment.set("PWD", site.directory);
  environment.set("TGRUN_RUN", folder.id());
  environment.set("TGRUN_TASK", task.id);
  environment.set("TGRUN_ATTEMPT", std::to_string(order.attempt));
  environment.set("TGRUN_ROLE", std::string(is_setup ? "setup" : name_of(role)));
  environment.set("TGRUN_SLOT", std::to_string(order.slot));
  environment.set("TGRUN_OUTPUTS", folder.outputs());
  if (order.feedback.empty()) {
    environment.unset("TGRUN_FEEDBACK");  // This tgrun may itself be a task's retry.
  } else {
    environment.set("TGRUN_FEEDBACK", folder.feedback(order.spec().id, order.attempt));
  }
  // What the setup makes serves every task, so no task's variables go into it.
  const auto variables = is_setup ? order.plan->env : order.plan->env_of(task);
  TGRUN_TRY(environment.apply(variables));
  if (worker != nullptr) TGRUN_TRY(environment.apply(worker->env));
  for (const char* key : provider_keys) {
    const bool is_asked_for = std::ranges::count(variables, key, &Variable::name) > 0;
    if ((is_setup || role == Role::gate) && !is_asked_for) environment.unset(key);
  }
  if (!site.checkout.empty()) lead_into_slot(environment, site);
  return environment;
}

}  // namespace tgrun
