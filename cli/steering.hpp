#pragma once

#include "cli/run_choice.hpp"
#include "messages/steering.hpp"

namespace tgrun::cli {

/// Steers the run, live or stopped, and says what came of it.
[[nodiscard]] Result<int> steer(const RunFolder& folder, const Steering& steering, bool json);

/// The same without a word. True if the run is live.
[[nodiscard]] Result<bool> steer_silently(const RunFolder& folder, const Steering& steering);

/// The same for a live run only; false if it has stopped.
[[nodiscard]] Result<bool> steer_if_live(const RunFolder& folder, const Steering& steering, bool json);

}  // namespace tgrun::cli
