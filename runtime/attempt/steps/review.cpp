#include "runtime/attempt/steps/review.hpp"

#include <fmt/format.h>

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

Result<CommitRange> changes_under_review(const ReviewOrder& order, const Step& step) {
  const History& history = order.history;
  const std::string& work = order.dispatch.commit;
  if (!order.doubt.empty()) return CommitRange{order.base, work};
  if (history.resolution) return CommitRange{history.resolution->start, work};
  if (history.landed_commits.empty()) return CommitRange{order.base, work};
  auto commits = history.landed_commits;
  commits.push_back(work);
  return step.context()->workspace->whole_work(commits);
}

bool could_write(const ReviewOrder& order, const Step& step) {
  return !step.is_sandboxed() || order.dispatch.plan->is_callback(order.worker.name);
}

/// Why the files of a shared folder are no longer the work that was gated; empty if they still are. Other
/// tasks and the user change them too, so nothing is put back, and most changes only make the checks run
/// again.
Result<std::string> find_spoiled_work(const ReviewOrder& order, const Step& step, const StopTokens& stop) {
  const Disturbance disturbance = TGRUN_TRY(step.lease()->disturbance(stop));
  if (!disturbance.overwritten.empty())
    return "the work was overwritten during its review, in " + list_paths(disturbance.overwritten);
  if (disturbance.changed.empty()) return "";
  GateOrder gate{order.dispatch};
  gate.dispatch.role = Role::gate;
  for (const PassedCheck& passed : order.gate) {
    if (passed.check.is_callback) continue;
    const Step again(gate.dispatch_for({passed.check}), step.context(), step.lease());
    ProcessSpec spec = TGRUN_TRY(again.process(passed.check.run));
    spec.output_file = "/dev/null";
    const ProcessResult process = step.context()->launcher->run(spec, stop);
    if (process.end != ProcessResult::End::ran) return bad_input("the checks could not be run again");
    if (process.exit.clean()) continue;
    return fmt::format("the check `{}` is red now that these were changed during the review: {}",
                       headline(passed.check.run, 100), list_paths(disturbance.changed));
  }
  return "";
}

}  // namespace

Result<std::unique_ptr<Runner>> prepare(const ReviewOrder& order, Step& step, const StopTokens& stop) {
  const Dispatch& dispatch = order.dispatch;
  TGRUN_TRY(step.take_lease(stop));
  Briefing briefing = TGRUN_TRY(gather_briefing(step));
  const auto [since, until] = TGRUN_TRY(changes_under_review(order, step));
  if (dispatch.plan->role_of(dispatch.spec()).can.read_only()) {
    briefing.tool_log = tool_log(order, step.folder());
  } else if (const auto logged = log_changes(step, since, until, stop, &briefing); !logged) {
    briefing.diff = "No diff is to be had (" + logged.error().message + "). Read the files.";
  }
  if (could_write(order, step) && !order.base.empty()) step.lease()->watch_files(order.base, stop);
  return ask_worker(step, order.worker, std::move(briefing),
                    std::bind_front(reviewer_prompt, std::cref(order)));
}

Result<ReviewResult> judge(const ReviewOrder& order, Step& step, Reply reply, const StopTokens& stop) {
  const bool is_callback = order.dispatch.plan->is_callback(order.worker.name);
  auto verdict = is_callback ? reply.verdict : TGRUN_TRY(read_verdict(reply, step.files().output));
  const bool is_pass = verdict && verdict->outcome == Outcome::pass;
  if (is_pass && (!reply.completed.succeeded() || trim(verdict->evidence).empty())) verdict.reset();
  if (!TGRUN_TRY(step.lease()->is_unchanged(!could_write(order, step)))) {
    reply.completed.failure = "it changed the files under review, which voids its verdict";
    verdict.reset();
  }
  // To void the verdict would not do here: the next reviewer would be given the same spoiled files.
  if (std::string cause = TGRUN_TRY(find_spoiled_work(order, step, stop)); !cause.empty()) {
    reply.completed.failure = std::move(cause);
    verdict = Verdict{Outcome::fail};
  }
  return ReviewResult{std::move(reply.completed), std::move(verdict)};
}

}  // namespace tgrun
