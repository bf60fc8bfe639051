#include "runtime/steps/review_step.hpp"

#include "runtime/context/diff_warnings.hpp"
#include "runtime/context/verdict.hpp"
#include "runtime/io/lines.hpp"
#include "runtime/store/reports.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun {

Result<Step::Start> ReviewStep::prepare(const StopTokens& stop) {
  constexpr std::size_t max_claim_bytes = 32'000;
  TGRUN_TRY(enter(stop));
  Briefing briefing = TGRUN_TRY(gather_briefing());
  briefing.claim = TGRUN_TRY(read_report(setting().folder, order().spec().id, max_claim_bytes));
  if (order().plan->role_of(order().spec()).can.read_only()) {
    briefing.tool_log = tool_log();
  } else if (const auto added = add_changes(briefing, stop); !added) {
    briefing.diff = "No diff is to be had (" + added.error().message + "). Read the files.";
  }
  return start_worker(reviewer_prompt(order(), briefing));
}

std::string ReviewStep::tool_log() const {
  constexpr std::size_t max_bytes = 100'000;
  std::string log;
  for (const DispatchId dispatch : order().executions) {
    for (const Activity& activity :
         read_activity(setting().folder.step_files(order().spec().id, dispatch, Role::executor).activity)) {
      if (activity.kind != Activity::Kind::model) log += describe_activity(activity) + '\n';
    }
  }
  return excerpt(log, max_bytes);
}

Result<> ReviewStep::add_changes(Briefing& briefing, const StopTokens& stop) const {
  return log_changes(order(), stop, [&](const Path& patch) -> Result<> {
    briefing.diff = TGRUN_TRY(read_excerpt(patch, max_diff_bytes));
    briefing.warnings = TGRUN_TRY(diff_warnings(patch));
    return {};
  });
}

Result<> ReviewStep::take_reply(const std::optional<std::string>& report, StepResult& result) {
  if (report) {
    result.verdict = parse_verdict(*report);
  } else {
    constexpr std::size_t max_line_bytes = 1 << 20;
    VerdictReader reader;
    TGRUN_TRY(read_lines(files().output, max_line_bytes, [&](const Line& line) {
      reader.read_line(line.text);
      return true;
    }));
    result.verdict = reader.verdict();
  }
  if (result.verdict && result.verdict->outcome == Outcome::pass && !result.succeeded())
    result.verdict.reset();
  return {};
}

}  // namespace tgrun
