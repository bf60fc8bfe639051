#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"

namespace tgrun::cli {
namespace {

void write_finding(JsonWriter& json, const Finding& finding) {
  json.field("id", finding.task);
  json.field("commit", finding.commit);
  json.field("holds", finding.problem.empty());
  json.field("checks", finding.checks);
  json.field("problem", or_null(finding.problem));
  json.field("output", or_null(finding.output));
  json.field("broken_by", or_null(finding.broken_by));
}

std::string describe(const Finding& finding) {
  constexpr std::size_t max_lines = 10;
  if (finding.problem.empty()) {
    return fmt::format("ok    {}: {}\n", finding.task,
                       finding.checks == 0 ? "its commit is in place; it has no checks"
                                           : counted(finding.checks, "check") + " green");
  }
  const std::string breaker =
      finding.broken_by.empty() ? "" : "; broken by the landing of " + finding.broken_by;
  return fmt::format("FAIL  {}: {}{}\n{}", finding.task, finding.problem, breaker,
                     indented(last_lines(finding.output, max_lines), "      | "));
}

}  // namespace

Result<int> verify_command(Invocation& call) {
  RunChoice choice;
  bool at_tip = false;
  TGRUN_TRY(call.parse(
      {{"--at-tip", &at_tip, "Run every gate on the final tree, and name the landing that broke one"},
       choice.argument(),
       call.json_flag()}));

  const ChosenRun run = TGRUN_TRY(choice.read());
  const auto engine = TGRUN_TRY(open_engine());
  const auto findings =
      TGRUN_TRY(engine->verify(run.state.id, at_tip ? VerifyAt::tip : VerifyAt::own_commit));
  if (call.wants_json()) {
    print_json(findings, write_finding);
  } else {
    for (const Finding& finding : findings) print_result(describe(finding));
  }
  if (!run.state.all_done())
    print_note(fmt::format("Only done tasks are verified: {}\n", describe_progress(run.state)));
  const bool all_hold = std::ranges::all_of(findings, &std::string::empty, &Finding::problem);
  return all_hold && !findings.empty() ? exit_status::ok : exit_status::not_done;
}

}  // namespace tgrun::cli
