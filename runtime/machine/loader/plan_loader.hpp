#pragma once

#include <optional>
#include <string_view>

#include "messages/plan_outline.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/core/plan/diagnostics.hpp"
#include "runtime/machine/loader/model_bounds.hpp"
#include "runtime/machine/loader/roster.hpp"

namespace tgrun {

struct LoadOptions {
  Path directory;  ///< Absolute. The working directory of a plan that names none.
  Roster config = Roster::built_in();
  Staffing picked;
  std::optional<ModelBounds> bounds;  ///< For a plan that a model wrote.
  std::vector<Variable> inputs;       ///< As `--set` gives them.
  bool ignores_unknown_inputs = false;
};

/// There is a plan unless there is an error. There may be warnings either way.
struct LoadedPlan {
  std::optional<Plan> plan;
  Diagnostics diagnostics;
  Roster roster;  ///< All that the plan could name, of which it keeps only what it uses.
};

/// `file` names the text in messages, and is what `workdir` is relative to.
[[nodiscard]] LoadedPlan parse_plan(std::string_view text, const Path& file, const LoadOptions& options);

/// Checks a plan that code wrote as if it were in a file.
[[nodiscard]] Result<LoadedPlan> make_plan(const PlanOutline& outline, const LoadOptions& options);

/// "-" reads standard input. The error is for a file that cannot be read at all.
[[nodiscard]] Result<LoadedPlan> load_plan(const Path& file, const LoadOptions& options);

}  // namespace tgrun
