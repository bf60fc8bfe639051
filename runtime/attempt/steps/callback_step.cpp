#include "runtime/attempt/steps/callback_step.hpp"

#include <cmath>

#include <fmt/format.h>

#include "runtime/attempt/prompts/question.hpp"
#include "runtime/attempt/steps/briefing.hpp"
#include "runtime/base/concurrency/guarded.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/redactor.hpp"
#include "runtime/machine/store/reports.hpp"

namespace tgrun {

Job job_for(const StepOrder& order, const RunFolder& folder, const Site& site) {
  return {.run = folder.id(),
          .task = &order.owner_spec(),
          .attempt = order.attempt,
          .directory = site.directory,
          .feedback = order.feedback,
          .report_usage = [](const Usage& /*usage*/) {}};
}

Result<Step::Start> CallbackStep::prepare(const StopTokens& stop) {
  if (setting().callbacks == nullptr)
    return bad_input(
        fmt::format("the check {} is a callback, which only its own program can run", order().check.run));
  stop_ = stop;
  TGRUN_TRY(enter(stop));
  const Role role = order().step.role;
  if (setup_failure() &&
      (role < Role::executor || (role == Role::executor && order().step.commit == order().base)))
    return bad_input(describe_setup_failure());
  if (setup_failure() && is_check(role)) return leave(*setup_failure());
  TGRUN_TRY(brief());
  started_ = Clock::now();
  return InProcess([this](const std::stop_token& ender) {
    job_.stop = ender;
    said_ = guarded([&] { return call(); }, "it threw: ");
  });
}

Result<> CallbackStep::brief() {
  const Role role = order().step.role;
  job_ = job_for(order(), setting().folder, site());
  StepOrder owners = order();
  owners.task = order().owner.value_or(order().task);
  Briefing briefing = TGRUN_TRY(gather_briefing(owners, setting().folder, site()));
  if (role > Role::executor) job_.claim = briefing.claim = TGRUN_TRY(read_claim(order(), setting().folder));
  if (role == Role::executor) {
    if (auto told = add_lore(order(), setting(), briefing)) announce(std::move(*told));
    job_.prompt = executor_prompt(order(), briefing);
  } else if (role == Role::reviewer) {
    add_changes(briefing, stop_);
    job_.prompt = reviewer_prompt(order(), briefing);
  }
  job_.reports = std::move(briefing.reports);
  if (is_check(role)) return {};
  job_.report_usage = [this](Usage usage) {
    // Neither the log nor a budget could hold such a number.
    if (usage.cost_usd && (!std::isfinite(*usage.cost_usd) || *usage.cost_usd < 0)) usage.cost_usd.reset();
    usage.is_partial |= !usage.cost_usd;
    const std::scoped_lock lock(usage_mutex_);
    usage_ = usage;
  };
  return {};
}

Result<std::string> CallbackStep::call() {
  const Callbacks& callbacks = *setting().callbacks;
  if (is_check(order().step.role)) return callbacks.gates.at(order().check.run)(job_);
  if (order().step.role == Role::executor) return callbacks.executors.at(order().step.worker)(job_);
  verdict_ = TGRUN_TRY(callbacks.reviewers.at(order().step.worker)(job_));
  return verdict_->evidence;
}

Result<bool> CallbackStep::look() {
  return !is_overdue();
}

std::optional<Usage> CallbackStep::usage() const {
  const std::scoped_lock lock(usage_mutex_);
  return usage_;
}

Result<StepEnd> CallbackStep::conclude(const ProcessResult& /*process*/) {
  constexpr std::size_t max_evidence_bytes = 2000;
  constexpr std::size_t max_failure_bytes = 300;
  const Role role = order().step.role;
  const std::string text =
      Redactor(setting().precautions->redacted()).whole(said_ ? *said_ : said_.error().message);
  StepResult result{.exit = {.code = said_ ? 0 : 1}, .usage = usage()};
  if (is_overdue()) result.exit = {.code = timed_out_code, .timed_out = true};
  (said_ || is_check(role) ? result.output : result.errors) = excerpt(text, event_excerpt_bytes);
  if (!order().check.holdout.empty()) result.output.clear();
  // A file costs more than all the rest of the step, so there is none for what the event holds whole.
  if (!text.empty() && (role == Role::executor || result.output != text))
    TGRUN_TRY(write_log(said_ || is_check(role) ? files().output : files().errors, text));
  if (!said_ && order().check.holdout.empty()) result.failure = headline(text, max_failure_bytes);
  if (verdict_ && result.succeeded() && (verdict_->outcome == Outcome::fail || !trim(text).empty()))
    result.verdict = {verdict_->outcome, excerpt(text, max_evidence_bytes)};
  if (role != Role::executor) return leave(std::move(result));

  if (result.succeeded()) result.question = parse_question(text);
  TGRUN_TRY(said_ && !text.empty() ? link_report(setting().folder, order().spec().id, files().output)
                                   : write_report(setting().folder, order().spec().id, ""));
  StepEnd end = TGRUN_TRY(leave(std::move(result)));
  log_own_changes(end, stop_);
  return end;
}

Result<StepEnd> CallbackStep::conclude_stopped(const ProcessResult& process) {
  return is_overdue() ? conclude(process) : Step::conclude_stopped(process);
}

}  // namespace tgrun
