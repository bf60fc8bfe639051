#include <csignal>

#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/dashboard/page.hpp"
#include "cli/dashboard/server.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

void print_field(std::string_view name, const std::string& value, bool wants_json) {
  wants_json ? print_json({{name, repair_utf8(value)}}) : print_data(value + '\n');
}

Result<int> write_export(const RunChoice& choice, const std::string& file, bool json) {
  const std::string page = TGRUN_TRY(exported_page(TGRUN_TRY(choice.folder())));
  if (file == "-") {
    print_data(page);
    return exit_status::ok;
  }
  constexpr std::string_view mark = "<!doctype html>";
  if (std::error_code error; std::filesystem::is_regular_file(file, error) &&
                             !mark.starts_with(TGRUN_TRY(read_file(file, mark.size()))))
    return bad_input(fmt::format("{} exists and is no page, so it is left as it is", file));
  TGRUN_TRY(write_file(file, page));
  print_field("file", file, json);
  return exit_status::ok;
}

/// It opens no browser, whose arguments would show the token to every user of the machine.
Result<int> serve_dashboard(const RunChoice& choice, Access access, bool json) {
  const auto folder = choice.folder();
  if (!folder && choice.is_named()) return std::unexpected(folder.error());
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const auto server =
      TGRUN_TRY(DashboardServer::start(TGRUN_TRY(Store::of_user()), folder ? folder->id() : "", access));
  print_field("url", server->url(), json);
  print_note("Open that in a browser. Ctrl-C ends the dashboard, and no run.\n");
  int signal = 0;
  sigwait(&signals, &signal);
  return exit_status::ok;
}

}  // namespace

Result<int> dash_command(Invocation& call) {
  std::string file;
  bool is_read_only = false;
  RunChoice choice;
  TGRUN_TRY(call.parse(
      {{"--export", &file, "Write the run as one page that needs no server; - for standard output", "FILE"},
       {"--read-only", &is_read_only, "Serve a page without buttons, whose address can change nothing"},
       choice.argument(),
       call.json_flag()}));
  return file.empty() ? serve_dashboard(choice, is_read_only ? Access::read : Access::act, call.wants_json())
                      : write_export(choice, file, call.wants_json());
}

}  // namespace tgrun::cli
