#include "runtime/steps/review_step.hpp"

#include "runtime/context/diff_warnings.hpp"
#include "runtime/context/verdict.hpp"
#include "runtime/io/lines.hpp"
#include "runtime/store/reports.hpp"

namespace tgrun {

Result<Step::Start> ReviewStep::prepare(const StopTokens& stop) {
  constexpr std::size_t max_claim_bytes = 32'000;
  TGRUN_TRY(enter(stop));
  Briefing briefing = TGRUN_TRY(gather_briefing());
  briefing.claim = TGRUN_TRY(read_report(setting().folder, order().spec().id, max_claim_bytes));
  if (const auto added = add_changes(briefing, stop); !added) {
    briefing.diff = "No diff is to be had (" + added.error().message + "). Read the files.";
  }
  return start_worker(reviewer_prompt(order(), briefing));
}

Result<> ReviewStep::add_changes(Briefing& briefing, const StopTokens& stop) const {
  constexpr std::size_t max_diff_bytes = 100'000;
  TGRUN_TRY(setting().workspace->write_changes(order(), files().diff, stop));
  briefing.diff = TGRUN_TRY(read_excerpt(files().diff, max_diff_bytes));
  briefing.warnings = TGRUN_TRY(diff_warnings(files().diff));
  return {};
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
