#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/run_choice.hpp"

// What becomes of a plan is up to the `plan` or `do` that asked for it, and no log says that. So a planning
// which stops short, as for a question, keeps that call and its draft in its run's folder, and goes on by the
// same call.

namespace tgrun::cli {

/// `call` starts with its verb.
[[nodiscard]] Result<> keep_planning(const RunFolder& folder, const std::vector<std::string>& call,
                                     const Path& draft);

/// Puts back the draft that was kept, if there was one.
[[nodiscard]] Result<> restore_draft(const RunFolder& folder, const Path& draft);
void forget_planning(const RunFolder& folder);

/// Makes the call again, with `options` on top of its own, and gives its exit status.
[[nodiscard]] Result<int> go_on_with_planning(const ChosenRun& run, const Arguments& options);

}  // namespace tgrun::cli
