#include "cli/unfinished_planning.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/program.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/summary.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun::cli {
namespace {

Path call_file(const RunFolder& folder) {
  return folder.root() / "planning.call";
}

Path draft_file(const RunFolder& folder) {
  return folder.root() / "planning.draft";
}

}  // namespace

Result<> keep_planning(const RunFolder& folder, const std::vector<std::string>& call, const Path& draft) {
  // The planner could have made it a link to a file that it may not read.
  const bool is_plain = std::filesystem::is_regular_file(std::filesystem::symlink_status(draft));
  TGRUN_TRY(write_file(draft_file(folder), is_plain ? read_file(draft).value_or("") : ""));
  return write_file(call_file(folder), fmt::to_string(fmt::join(call, std::string_view("\0", 1))));
}

Result<> restore_draft(const RunFolder& folder, const Path& draft) {
  return write_file(draft, read_file(draft_file(folder)).value_or(""));
}

void forget_planning(const RunFolder& folder) {
  std::ignore = remove_tree(call_file(folder));
  std::ignore = remove_tree(draft_file(folder));
}

Result<int> go_on_with_planning(const ChosenRun& run, const Arguments& options) {
  const RunState& state = run.state;
  const auto kept = read_file(call_file(run.folder));
  if (!kept) {
    return bad_input(fmt::format(
        "run {} only made a plan, and cannot go on. Give `tgrun plan` or `tgrun do` the goal again.",
        state.id));
  }
  if (state.waits_for_answer({})) {
    print_note(describe_question(state, {}));
    return exit_status::not_done;
  }
  const auto words = split(*kept, '\0');
  std::vector<std::string> call(words.begin(), words.end());
  auto more = spell(options);
  more.insert(more.end(), {"--run=" + state.id, "-C", state.origin.directory});
  call.insert(std::ranges::find(call, "--"), more.begin(), more.end());
  return run_program(std::move(call));
}

}  // namespace tgrun::cli
