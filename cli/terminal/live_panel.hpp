#pragma once

#include <thread>

#include "runtime/machine/store/run_follower.hpp"

namespace tgrun::cli {

/// Draws the run's panel as the terminal's footer, or wipes it if the run has stopped or tgrun is in the
/// background.
void draw_live_panel(const RunFollower& run);

/// Waits for the next look at a run: briefly, or longer for a run so large that a look takes time.
void wait_to_poll(const RunState& state, const std::stop_token& stop = {});

/// Keeps the panel up to date, for as long as the thread is kept.
[[nodiscard]] std::jthread keep_live_panel(const RunFolder& folder);

}  // namespace tgrun::cli
