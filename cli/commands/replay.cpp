#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/log_file.hpp"
#include "runtime/machine/store/run_lock.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {
namespace {

class ReplayCommand final : public Command {
 public:
  Arguments arguments() override {
    return {required("LOG", &log_, "An events.ndjson, or the folder of a run"),
            {"--until", &until_, "Stop after the event with this seq", "SEQ"},
            json_flag()};
  }

  Result<int> run() override {
    const auto until = TGRUN_TRY(read_count("--until", until_));
    std::error_code error;
    const Path file = std::filesystem::is_directory(log_, error) ? RunFolder(log_).events() : Path(log_);
    if (file != "-" && !path_exists(file))
      return bad_input(fmt::format("there is no file {}", file.native()));

    Replay replay = TGRUN_TRY(until ? replay_log(file, *until) : replay_log(file));
    RunState& state = replay.state;
    if (state.seq == 0) return bad_input(fmt::format("{} holds no events", file.native()));
    if (replay.torn_at)
      print_note(fmt::format("{}: warning: the last line is torn, and is left out\n", file.native()));
    // A log that is stopped part of the way shows the run as it was at that moment.
    if (!until || state.seq < *until)
      state.status = true_status(state, RunLock::is_held(RunFolder(file.parent_path())));
    wants_json() ? print_data(status_json(state)) : print_result(status_view(state));
    return exit_status::ok;
  }

 private:
  std::string log_;
  std::string until_;
};

}  // namespace

const Verb replay_verb{"replay", "Check an event log, and show the state that it gives",
                       make_command<ReplayCommand>};

}  // namespace tgrun::cli
