#include "runtime/attempt/steps/review_step.hpp"

#include "runtime/attempt/prompts/diff_warnings.hpp"
#include "runtime/attempt/prompts/verdict.hpp"
#include "runtime/attempt/steps/briefing.hpp"
#include "runtime/base/io/lines.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/store/reports.hpp"

namespace tgrun {

Result<Step::Start> ReviewStep::prepare(const StopTokens& stop) {
  TGRUN_TRY(enter(stop));
  Briefing briefing = TGRUN_TRY(gather_briefing(order(), setting().folder, site()));
  briefing.claim = TGRUN_TRY(read_claim(order(), setting().folder));
  if (order().plan->role_of(order().spec()).can.read_only()) {
    briefing.tool_log = tool_log();
  } else {
    add_changes(briefing, stop);
  }
  return start_worker(reviewer_prompt, std::move(briefing));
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

Result<> ReviewStep::take_reply(const std::optional<std::string>& report, StepResult& result) {
  VerdictReader reader;
  if (report) {
    reader.read_text(*report);
  } else {
    constexpr std::size_t max_line_bytes = 1 << 20;
    TGRUN_TRY(read_lines(files().output, max_line_bytes, [&](const Line& line) {
      reader.read_line(line.text);
      return true;
    }));
  }
  if (const auto& structured = transcript()->verdict) reader.take(*structured);
  result.verdict = reader.verdict();
  if (result.verdict && result.verdict->outcome == Outcome::pass && !result.succeeded())
    result.verdict.reset();
  return {};
}

}  // namespace tgrun
