#include "runtime/attempt/steps/review.hpp"

#include "runtime/attempt/prompts/verdict.hpp"
#include "runtime/attempt/steps/briefing.hpp"
#include "runtime/attempt/steps/worker_runner.hpp"
#include "runtime/base/io/lines.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {
namespace {

std::string tool_log(const ReviewOrder& order, const RunFolder& folder) {
  constexpr std::size_t max_bytes = 100'000;
  std::string log;
  for (const DispatchId execution : order.executions) {
    const StepFiles files = folder.step_files(order.dispatch.spec().id, execution, Role::executor);
    for (const Activity& activity : read_activity(files.activity)) {
      if (activity.kind != Activity::Kind::model) log += describe_activity(activity) + '\n';
    }
  }
  return excerpt(log, max_bytes);
}

/// A model may give its verdict in words or in a structured form, and may contradict itself.
Result<std::optional<Verdict>> read_verdict(const Reply& reply, const Path& output) {
  constexpr std::size_t max_line_bytes = 1 << 20;
  VerdictReader reader;
  if (reply.text) {
    reader.read_text(*reply.text);
  } else {
    TGRUN_TRY(read_lines(output, max_line_bytes, [&](const Line& line) {
      reader.read_line(line.text);
      return true;
    }));
  }
  if (reply.verdict) reader.take(*reply.verdict);
  return reader.verdict();
}

}  // namespace

Result<std::unique_ptr<Runner>> prepare(const ReviewOrder& order, Step& step, const StopTokens& stop) {
  const Dispatch& dispatch = order.dispatch;
  TGRUN_TRY(step.take_lease(stop));
  Briefing briefing = TGRUN_TRY(gather_briefing(step));
  if (dispatch.plan->role_of(dispatch.spec()).can.read_only()) {
    briefing.tool_log = tool_log(order, step.folder());
  } else if (const auto logged = log_changes(step, order.base, dispatch.commit, stop, &briefing); !logged) {
    briefing.diff = "No diff is to be had (" + logged.error().message + "). Read the files.";
  }
  return ask_worker(step, order.worker, std::move(briefing),
                    std::bind_front(reviewer_prompt, std::cref(order)));
}

Result<ReviewResult> judge(const ReviewOrder& order, Step& step, Reply reply, const StopTokens& /*stop*/) {
  const bool is_callback = order.dispatch.plan->is_callback(order.worker.name);
  auto verdict = is_callback ? reply.verdict : TGRUN_TRY(read_verdict(reply, step.files().output));
  const bool is_pass = verdict && verdict->outcome == Outcome::pass;
  if (is_pass && (!reply.completed.succeeded() || trim(verdict->evidence).empty())) verdict.reset();
  if (!TGRUN_TRY(step.lease()->is_unchanged(step.is_sandboxed() && !is_callback))) {
    reply.completed.failure = "it changed the files under review, which voids its verdict";
    verdict.reset();
  }
  return ReviewResult{std::move(reply.completed), std::move(verdict)};
}

}  // namespace tgrun
