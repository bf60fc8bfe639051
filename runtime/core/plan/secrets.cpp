#include "runtime/core/plan/secrets.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

bool holds_a_secret(const Variable& variable) {
  const std::string name = to_lower(variable.name);
  return std::ranges::any_of(std::array{"key", "token", "secret", "password"},
                             [&](const char* end) { return name.ends_with(end); });
}

std::vector<std::string> key_variables(const Plan& plan) {
  std::vector<std::string> names(provider_keys.begin(), provider_keys.end());
  for (const WorkerSpec& worker : plan.workers) {
    if (!worker.api_key_env.empty()) names.push_back(worker.api_key_env);
  }
  return names;
}

void extract_secrets(Plan& plan) {
  const auto keys = key_variables(plan);
  // The stand-in's name is part of a task's contract, so it depends on nothing but its owner.
  const auto lift = [&](std::vector<Variable>& variables, std::string_view owner, bool goes_by_name) {
    for (Variable& variable : variables) {
      const bool is_secret =
          std::ranges::count(keys, variable.name) > 0 || (goes_by_name && holds_a_secret(variable));
      if (!is_secret || variable.value.empty() || variable.value.contains("${")) continue;
      std::string name = fmt::format("TGRUN_{}_OF_", variable.name);
      for (const char c : owner)
        name += is_alnum(c) ? std::string(1, c) : fmt::format("_{:02x}", static_cast<unsigned char>(c));
      plan.secrets.values.push_back({name, std::exchange(variable.value, "${" + name + "}")});
    }
  };
  lift(plan.env, "Plan", false);
  for (TaskSpec& task : plan.tasks) {
    if (!task.options->env.empty()) lift(task.options.edit().env, "Task" + task.id, false);
  }
  for (WorkerSpec& worker : plan.workers) lift(worker.env, "Worker" + worker.name, true);
  for (McpServer& server : plan.mcp_servers) lift(server.env, "Server" + server.name, true);
}

}  // namespace tgrun
