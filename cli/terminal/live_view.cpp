#include "cli/terminal/live_view.hpp"

#include <condition_variable>
#include <mutex>

#include <unistd.h>

#include "cli/terminal/live_panel.hpp"
#include "runtime/machine/process/wall_clock.hpp"
#include "runtime/machine/store/step_tail.hpp"

namespace tgrun::cli {

void draw_live_panel(const RunFollower& run) {
  const RunState& state = run.state();
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  if (state.status != RunStatus::running || (foreground > 0 && foreground != ::getpgrp())) {
    set_footer({});
    return;
  }
  set_footer(live_panel(state, wall_clock(), screen_size(), [&](TaskIndex task, const StepRecord& step) {
    return doing_now(run.folder().step_files(state.graph.id(task), step.dispatch, step.role),
                     is_agents_step(*state.plan, step));
  }));
}

void wait_to_poll(const RunState& state, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, Duration(100 + (state.tasks.size() / 1000)),
                                         [] { return false; });
}

LiveView::LiveView(const RunFolder& folder)
    : thread_([run = RunFollower(folder)](const std::stop_token& stop) mutable {
        while (!stop.stop_requested() && run.catch_up()) {
          draw_live_panel(run);
          wait_to_poll(run.state(), stop);
        }
        set_footer({});
      }) {}

}  // namespace tgrun::cli
