#include "cli/commands/commands.hpp"
#include "cli/landed_work.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/assist/forge/pull_request_text.hpp"
#include "runtime/core/state/overview.hpp"

namespace tgrun::cli {

Result<int> status_command(Invocation& call) {
  RunChoice choice;
  bool markdown = false;
  TGRUN_TRY(call.parse({{"--markdown", &markdown, "Print the evidence as the text of a pull request"},
                        choice.argument(),
                        call.json_flag()}));
  const auto [folder, state] = TGRUN_TRY(choice.read());
  if (call.wants_json()) {
    print_data(status_json_with_base(state));
  } else if (markdown) {
    print_result(pull_request_text(state, folder, ProposedWork::of(state)));
  } else {
    const BranchStatus branch = branch_status_of(state);
    print_result(status_view(state) + '\n' + describe_moved_base(state, branch.base_moved_by) +
                 describe_overview(state, branch));
  }
  return exit_status::ok;
}

}  // namespace tgrun::cli
