#include "cli/commands/commands.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/markdown_report.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/core/state/status_json.hpp"

namespace tgrun::cli {
namespace {

class StatusCommand final : public Command {
 public:
  Arguments arguments() override {
    return {{"--markdown", &markdown_, "Print the evidence as the text of a pull request"},
            run_.argument(),
            json_flag()};
  }

  Result<int> run() override {
    const RunState state = TGRUN_TRY(run_.read()).state;
    wants_json() ? print_data(status_json(state))
                 : print_result(markdown_ ? markdown_report(state) : status_view(state));
    return exit_status::ok;
  }

 private:
  RunChoice run_;
  bool markdown_ = false;
};

}  // namespace

const Verb status_verb{"status", "Show a run and its tasks", make_command<StatusCommand>};

}  // namespace tgrun::cli
