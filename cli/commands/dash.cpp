#include <csignal>

#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/dashboard/page.hpp"
#include "cli/dashboard/server.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

class DashCommand final : public Command {
 public:
  Arguments arguments() override {
    return {{"--export", &export_, "Write the run as one page that needs no server; - for standard output",
             "FILE"},
            run_.argument(),
            json_flag()};
  }

  Result<int> run() override { return export_.empty() ? serve() : write_export(); }

 private:
  void print_field(std::string_view name, const std::string& value) const {
    wants_json() ? print_json([&](JsonWriter& json) { json.field(name, repair_utf8(value)); })
                 : print_data(value + '\n');
  }

  [[nodiscard]] Result<int> write_export() const {
    const std::string page = TGRUN_TRY(exported_page(TGRUN_TRY(run_.folder())));
    if (export_ == "-") {
      print_data(page);
      return exit_status::ok;
    }
    constexpr std::string_view mark = "<!doctype html>";
    if (std::error_code error; std::filesystem::is_regular_file(export_, error) &&
                               !mark.starts_with(TGRUN_TRY(read_file(export_, mark.size()))))
      return bad_input(fmt::format("{} exists and is no page, so it is left as it is", export_));
    TGRUN_TRY(write_file(export_, page));
    print_field("file", export_);
    return exit_status::ok;
  }

  /// It opens no browser, whose arguments would show the token to every user of the machine.
  [[nodiscard]] Result<int> serve() const {
    const auto folder = run_.folder();
    if (!folder && run_.is_named()) return std::unexpected(folder.error());
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    const auto server =
        TGRUN_TRY(DashboardServer::start(TGRUN_TRY(Store::of_user()), folder ? folder->id() : ""));
    print_field("url", server->url());
    print_note("Open that in a browser. Ctrl-C ends the dashboard, and no run.\n");
    int signal = 0;
    sigwait(&signals, &signal);
    return exit_status::ok;
  }

  std::string export_;
  RunChoice run_;
};

}  // namespace

const Verb dash_verb{"dash", "Serve the dashboard, or export a run as one page", make_command<DashCommand>};

}  // namespace tgrun::cli
