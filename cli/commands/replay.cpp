#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/log_file.hpp"
#include "runtime/machine/store/run_lock.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {

Result<int> replay_command(Invocation& call) {
  std::string log;
  std::string until_text;
  TGRUN_TRY(call.parse({required("LOG", &log, "An events.ndjson, or the folder of a run"),
                        {"--until", &until_text, "Stop after the event with this seq", "SEQ"},
                        call.json_flag()}));

  const auto until = TGRUN_TRY(read_count("--until", until_text));
  std::error_code error;
  const Path file = std::filesystem::is_directory(log, error) ? RunFolder(log).events() : Path(log);
  if (file != "-" && !path_exists(file)) return bad_input(fmt::format("there is no file {}", file.native()));

  Replay replay = TGRUN_TRY(until ? replay_log(file, *until) : replay_log(file));
  RunState& state = replay.state;
  if (state.seq == 0) return bad_input(fmt::format("{} holds no events", file.native()));
  if (replay.torn_at)
    print_note(fmt::format("{}: warning: the last line is torn, and is left out\n", file.native()));
  // A log that is stopped part of the way shows the run as it was at that moment.
  if (!until || state.seq < *until)
    state.status = true_status(state, RunLock::is_held(RunFolder(file.parent_path())));
  call.wants_json() ? print_data(status_json(state)) : print_result(status_view(state));
  return exit_status::ok;
}

}  // namespace tgrun::cli
