#include "runtime/attempt/steps/callback_runner.hpp"

#include <cmath>

#include "runtime/base/concurrency/guarded.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

Job job_for(const Step& step) {
  return {.run = step.folder().id(),
          .task = &step.dispatch().owner_spec(),
          .attempt = step.dispatch().attempt,
          .directory = step.paths().directory,
          .feedback = step.dispatch().feedback,
          .report_usage = [](const Usage& /*usage*/) {}};
}

CallbackRunner::CallbackRunner(const Step& step, std::string name, Briefing briefing, std::string prompt)
    : step_(&step), name_(std::move(name)), job_(job_for(step)) {
  job_.prompt = std::move(prompt);
  job_.reports = std::move(briefing.reports);
  job_.claim = std::move(briefing.claim);
}

void CallbackRunner::start(const StopTokens& stop, Listener listener) {
  job_.stop = stop.terminate;
  if (!is_check(step_->dispatch().role)) {
    job_.report_usage = [id = step_->dispatch().id, tell = std::move(listener.on_news)](Usage usage) {
      // Neither the log nor a budget could hold such a number.
      if (usage.cost_usd && (!std::isfinite(*usage.cost_usd) || *usage.cost_usd < 0)) usage.cost_usd.reset();
      usage.is_partial |= !usage.cost_usd;
      tell(StepUsage{id, usage});
    };
  }
  if (!job_.stop.stop_requested()) said_ = guarded([&] { return call(); }, "it threw: ");
  listener.on_end(
      {.end = job_.stop.stop_requested() ? ProcessResult::End::stopped : ProcessResult::End::ran});
}

Result<std::string> CallbackRunner::call() {
  const Callbacks& callbacks = *step_->context()->callbacks;
  if (is_check(step_->dispatch().role)) return callbacks.gates.at(name_)(job_);
  if (step_->dispatch().role == Role::executor) return callbacks.executors.at(name_)(job_);
  Verdict verdict = TGRUN_TRY(callbacks.reviewers.at(name_)(job_));
  outcome_ = verdict.outcome;
  return std::move(verdict.evidence);
}

bool CallbackRunner::is_overdue() const {
  const auto& timeout = step_->dispatch().timeout;
  return timeout && Clock::now() - started_ > *timeout;
}

Result<Reply> CallbackRunner::finish(const ProcessResult& process) {
  constexpr std::size_t max_evidence_bytes = 2000;
  constexpr std::size_t max_failure_bytes = 300;
  if (process.end == ProcessResult::End::stopped && !is_overdue()) return bad_input(told_to_stop);

  const StepFiles& files = step_->files();
  const std::string text = step_->redact(said_ ? *said_ : said_.error().message);
  const bool is_output = said_ || files.errors.empty();
  Reply reply{.completed = {.exit = {.code = said_ ? 0 : 1}}, .text = said_ ? text : ""};
  Completed& completed = reply.completed;
  (is_output ? completed.output : completed.errors) = excerpt(text, event_excerpt_bytes);
  if (!said_) completed.failure = headline(text, max_failure_bytes);
  if (is_overdue()) completed.exit = {.code = timed_out_code, .timed_out = true};
  if (outcome_ && !is_overdue()) reply.verdict = {*outcome_, excerpt(text, max_evidence_bytes)};
  // A file costs more than all the rest of the step, so there is none for what the event holds whole.
  if (completed.output != text) TGRUN_TRY(step_->write_log(is_output ? files.output : files.errors, text));
  return reply;
}

}  // namespace tgrun
