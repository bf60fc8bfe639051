#include "cli/commands/commands.hpp"
#include "cli/landed_work.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/live_panel.hpp"
#include "cli/terminal/progress.hpp"
#include "cli/terminal/summary.hpp"
#include "runtime/machine/store/run_lock.hpp"

namespace tgrun::cli {

Result<int> wait_command(Invocation& call) {
  RunChoice choice;
  bool quiet = false;
  TGRUN_TRY(call.parse({{"-q,--quiet", &quiet, "Print only failures"}, choice.argument(), call.json_flag()}));

  RunFollower run(TGRUN_TRY(choice.folder()));
  const bool shows_panel = !quiet && has_screen();
  ProgressLines lines(!shows_panel);
  TGRUN_TRY(run.catch_up([&](const Event& event) { std::ignore = lines(event); }));
  while (run.is_held()) {
    if (shows_panel) draw_live_panel(run);
    wait_to_poll(run.state());
    const auto read = run.catch_up([&](const Event& event) {
      if (!quiet) print_progress(lines(event));
    });
    if (!read || !run.is_held()) set_footer({});
    TGRUN_TRY(read);
  }
  await_notices(run.folder());
  if (call.wants_json()) print_data(status_json_with_base(run.state()));
  if (!quiet || run.state().status != RunStatus::done) print_note(run_summary(run.state()));
  return exit_status_of(run.state());
}

}  // namespace tgrun::cli
