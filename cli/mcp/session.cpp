#include "cli/mcp/session.hpp"

#include <algorithm>

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run_choice.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/spawn.hpp"

namespace tgrun::cli::serving {

Result<RunFolder> Session::folder_for(JsonValue arguments) const {
  const std::string named = scalar_text(arguments["run_id"]);
  if (!named.empty() || !run.empty()) return find_run(named.empty() ? run : named);
  if (draft) return bad_input("the draft has not run yet. Call run, or give the \"run_id\" of another.");
  auto latest = find_run({});
  if (latest || latest.error().kind != Error::Kind::bad_input) return latest;
  return bad_input("there is no draft, and no run in this directory. Call plan first.");
}

Result<> Session::check_budget_of(const RunState& state) const {
  const auto most = TGRUN_TRY(read_budget(budget));
  if (!most || state.status != RunStatus::running || state.bound_usd() <= most) return {};
  return bad_input("run " + state.id +
                   " is live, and not under the budget that the user gave you. Wait for its end, or start a "
                   "run of your own.");
}

Result<std::string> call_tgrun(const Words& arguments, std::string_view input) {
  if (std::ranges::any_of(arguments, [](const std::string& word) { return word.contains('\0'); }))
    return bad_input("an argument holds a NUL character");
  // Files and not pipes, so that neither side waits for the other to read.
  std::array<Descriptor, 3> streams;
  const auto name_of_stream = [&](std::size_t fd) {
    return "/proc/self/fd/" + std::to_string(streams.at(fd).get());
  };
  Spawn spawn(POSIX_SPAWN_SETPGROUP);
  for (std::size_t fd = 0; fd < streams.size(); ++fd) {
    streams.at(fd) = Descriptor(::memfd_create("stream", MFD_CLOEXEC));
    spawn.pass(streams.at(fd).get(), static_cast<int>(fd));
  }
  TGRUN_TRY(write_file(name_of_stream(STDIN_FILENO), input));
  const pid_t pid = spawn.start("/proc/self/exe", Words{"tgrun"} + arguments, Environment().entries());
  if (pid == 0)
    return bad_input(errno == E2BIG ? "an argument is over the limit of 100,000 bytes"
                                    : errno_message("start", "tgrun"));
  int status = -1;
  TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));

  const std::string output = TGRUN_TRY(read_file(name_of_stream(STDOUT_FILENO)));
  const std::string errors = TGRUN_TRY(read_file(name_of_stream(STDERR_FILENO)));
  std::string_view complaint = trim(errors);
  consume(complaint, "tgrun: ");
  if (status != 0) return bad_input(std::string(complaint));
  return std::ranges::count(arguments, "--json") > 0 ? output : output + errors;
}

}  // namespace tgrun::cli::serving
