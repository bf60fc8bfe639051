#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/plan.hpp"

namespace tgrun {

// A plan as code writes it. Each field is the key of that name in docs/plan.md, and one that is left out has
// the same default.

struct TaskOutline {
  std::string id;
  std::string title;
  std::string prompt;
  std::string run;
  std::vector<std::string> deps;
  std::vector<Check> validation;
  std::string worker;
  std::string reviewer;
  std::string agent;
  std::vector<std::string> tools;
  std::vector<Variable> env;
  std::vector<std::string> context;
  std::vector<std::string> locks;
  std::vector<std::string> protect;
  std::vector<std::string> artifacts;
  std::optional<bool> require_review;
  std::optional<std::uint32_t> max_attempts;
  std::optional<Duration> timeout;
  std::optional<int> priority;
  std::optional<double> budget_usd;
  std::optional<Resources> resources;
  bool approve = false;
  std::vector<std::string> reviewers;
  std::vector<std::string> may_change;
  std::string red_until;
  std::vector<ServiceSpec> services;
  std::optional<ForEach> for_each;
};

struct PlanOutline {
  std::string name;
  std::string goal;
  std::string workdir;
  std::string worker;
  std::string reviewer;
  std::optional<Isolation> isolation;
  std::optional<SandboxSpec::Mode> sandbox;
  std::string setup;
  std::vector<Check> validation;
  std::optional<std::uint32_t> max_parallel;
  std::optional<double> budget_usd;
  std::optional<bool> memory;
  std::vector<std::string> reviewers;
  std::vector<std::string> may_change;
  std::vector<std::string> sandbox_readable;
  std::vector<std::string> sandbox_allow;
  std::vector<std::string> sandbox_variables;
  std::vector<Variable> setup_env;
  std::vector<TaskOutline> tasks;
  std::vector<ServiceSpec> services;
  std::vector<Variable> inputs;  ///< Each with its value.
};

/// The validation step that runs the registered gate of this name.
[[nodiscard]] inline Check call_gate(std::string name) {
  return {.run = std::move(name), .is_callback = true};
}

}  // namespace tgrun
