#pragma once

#include <string>
#include <vector>

#include "messages/error.hpp"
#include "runtime/base/io/file.hpp"

namespace tgrun {

struct StarterChoices {
  std::string template_name;  ///< Empty for two tasks that only show how it works.
  std::string gate;           ///< In place of the project's usual tests.
  std::string setup;          ///< As for `choose_setup`.
  std::string file = "plan.yaml";
};

struct StarterPlan {
  std::string text;
  std::string toolchain;  ///< Empty if none was recognised, and the plan then has no check.
  std::string check;
  std::vector<std::string>
      changelogs;       ///< That many tasks will add to, and that git is not told to merge by union.
  std::string options;  ///< Both as in PlanTemplate.
  std::string advice;
  bool only_reads = false;
};

/// A first plan for the project in `folder`, with its setup and its tests as the gate. It names no worker,
/// since that would pick a provider to pay.
[[nodiscard]] Result<StarterPlan> starter_plan(const Path& folder, const StarterChoices& choices);

}  // namespace tgrun
