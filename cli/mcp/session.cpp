#include "cli/mcp/session.hpp"

#include "cli/run_choice.hpp"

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

}  // namespace tgrun::cli::serving
