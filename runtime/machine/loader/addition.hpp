#pragma once

#include "runtime/machine/loader/plan_loader.hpp"

namespace tgrun {

/// Reads tasks that are to join a run of `plan`, and checks them as a part of it. The text is one task, a
/// list of tasks, or a map with `tasks`. The result's plan holds just those tasks and what they use.
[[nodiscard]] LoadedPlan parse_addition(std::string_view text, const Path& file, const Plan& plan,
                                        Roster roster, const std::optional<ModelBounds>& bounds = {},
                                        const Staffing& picked = {});

/// The plan as its file has it now, with the tasks that were added to the run of `earlier`, and the items
/// that it took from reports. A task that the file has come to define is the file's.
[[nodiscard]] Result<std::shared_ptr<const Plan>> with_added_tasks(std::shared_ptr<const Plan> plan,
                                                                   const Plan& earlier);

}  // namespace tgrun
