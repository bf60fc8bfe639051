#include "cli/commands/commands.hpp"
#include "cli/landed_work.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/markdown_report.hpp"
#include "cli/terminal/status_view.hpp"

namespace tgrun::cli {

Result<int> status_command(Invocation& call) {
  RunChoice choice;
  bool markdown = false;
  TGRUN_TRY(call.parse({{"--markdown", &markdown, "Print the evidence as the text of a pull request"},
                        choice.argument(),
                        call.json_flag()}));
  const RunState state = TGRUN_TRY(choice.read()).state;
  call.wants_json()
      ? print_data(status_json_with_base(state))
      : print_result(markdown ? markdown_report(state)
                              : status_view(state) + describe_moved_base(state, base_moved_by(state)));
  return exit_status::ok;
}

}  // namespace tgrun::cli
