#include "cli/commands/commands.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/live_view.hpp"
#include "cli/terminal/progress.hpp"
#include "cli/terminal/summary.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/run_lock.hpp"

namespace tgrun::cli {
namespace {

class WaitCommand final : public Command {
 public:
  Arguments arguments() override {
    return {{"-q,--quiet", &quiet_, "Print only failures"}, run_.argument(), json_flag()};
  }

  Result<int> run() override {
    RunFollower run(TGRUN_TRY(run_.folder()));
    const bool shows_panel = !quiet_ && has_screen();
    ProgressLines lines(!shows_panel);
    TGRUN_TRY(run.catch_up([&](const Event& event) { std::ignore = lines(event); }));
    while (run.is_held()) {
      if (shows_panel) draw_live_panel(run);
      wait_to_poll(run.state());
      const auto read = run.catch_up([&](const Event& event) {
        if (!quiet_) print_progress(lines(event));
      });
      if (!read || !run.is_held()) set_footer({});
      TGRUN_TRY(read);
    }
    await_notices(run.folder());
    if (wants_json()) print_data(status_json(run.state()));
    if (!quiet_ || run.state().status != RunStatus::done) print_note(run_summary(run.state()));
    return exit_status_of(run.state());
  }

 private:
  RunChoice run_;
  bool quiet_ = false;
};

}  // namespace

const Verb wait_verb{"wait", "Watch a run until it ends, and exit with its status",
                     make_command<WaitCommand>};

}  // namespace tgrun::cli
