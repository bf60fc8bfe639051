#include "runtime/steps/review_step.hpp"

#include "runtime/context/verdict.hpp"
#include "runtime/io/lines.hpp"
#include "runtime/store/reports.hpp"

namespace tgrun {

Result<Step::Start> ReviewStep::prepare(const StopTokens& stop) {
  constexpr std::size_t max_claim_bytes = 32'000;
  Briefing briefing = TGRUN_TRY(gather_briefing());
  briefing.claim = TGRUN_TRY(read_report(setting().folder, order().spec().id, max_claim_bytes));
  briefing.diff = describe_changes(stop);
  return start_worker(reviewer_prompt(order(), briefing));
}

std::string ReviewStep::describe_changes(const StopTokens& stop) const {
  if (order().first_checkpoint.empty())
    return "No diff is to be had, as no checkpoint was taken. Read the files.";
  const auto diff = setting().workspace->changes_since(order().first_checkpoint, stop);
  if (!diff) return "No diff is to be had (" + diff.error().message + "). Read the files.";
  return diff->empty() ? "No file changed, apart from any that .gitignore ignores." : *diff;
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
