#include "runtime/attempt/steps/check.hpp"

#include <span>

#include <fmt/format.h>

#include "runtime/attempt/steps/briefing.hpp"
#include "runtime/attempt/steps/callback_runner.hpp"
#include "runtime/attempt/steps/command_runner.hpp"
#include "runtime/attempt/steps/obstacles.hpp"
#include "runtime/attempt/steps/service_blame.hpp"
#include "runtime/attempt/test_counts/junit_report.hpp"
#include "runtime/attempt/test_counts/test_log.hpp"
#include "runtime/attempt/test_counts/verbose_go.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {
namespace {

/// For a gate that takes a list up half way, in a fresh slot: the checks before were green, but what they
/// built is gone.
Result<> rebuild(const GateOrder& order, const Step& step, const StopTokens& stop) {
  for (const GateCheck& earlier : std::span(order.checks).first(order.position)) {
    const bool is_anothers = earlier.owner != order.checks[order.position].owner;
    if (is_anothers || earlier.check.is_callback || earlier.check.is_trial || !earlier.check.holdout.empty())
      continue;
    const Step again(order.dispatch_for(earlier), step.context(), step.lease());
    ProcessSpec spec = TGRUN_TRY(again.process(earlier.check.run));
    spec.output_file = "/dev/null";
    if (step.context()->launcher->run(spec, stop).end != ProcessResult::End::ran)
      return bad_input("the checks before it could not be run again");
  }
  return {};
}

/// A setup that fails on the base stops the whole run, which one bad answer of a registry should not.
Result<> lease_base(Step& step, const StopTokens& stop) {
  constexpr int max_tries = 3;
  for (int tries = 1;; ++tries) {
    TGRUN_TRY(step.take_lease(stop));
    if (!step.setup_failure() || tries == max_tries) return {};
    step.drop_lease();
  }
}

Result<std::unique_ptr<Runner>> prepare_callback(const Check& check, const Step& step) {
  if (!step.context()->callbacks->gates.contains(check.run))
    return bad_input(
        fmt::format("the check {} is a callback, which only its own program can run", check.run));
  return std::make_unique<CallbackRunner>(step, check.run, TGRUN_TRY(gather_briefing(step)));
}

JunitReport report_of(const Check& check, const Step& step) {
  return {step.paths().root, step.paths().directory, check.report};
}

TestSetting test_setting_of(const Check& check, const Step& step) {
  TestSetting setting{read_test_command(check.run, step.paths().directory), step.paths().directory};
  setting.go_verbosity = go_verbosity_for(check.run, setting.command, setting.directory);
  return setting;
}

/// Adds the counts of its tests, and turns a check red whose tests belie its exit status.
Result<CheckResult> with_test_counts(const Check& check, const Step& step, Completed completed) {
  if (check.is_callback) return CheckResult{std::move(completed)};
  const Path log = step.files().output;
  TestSetting setting = test_setting_of(check, step);
  setting.exited_cleanly = completed.exit.clean();
  TestEvidence tests =
      check.report.empty() ? TGRUN_TRY(read_test_log(log, setting)) : report_of(check, step).read();
  if (setting.exited_cleanly) completed.failure = std::move(tests.failure);

  const bool is_red = !setting.exited_cleanly || !completed.failure.empty();
  if (is_red && setting.go_verbosity != GoVerbosity::unknown && !completed.output.empty())
    completed.output = TGRUN_TRY(excerpt_of_go_failures(log, event_excerpt_bytes));
  return CheckResult{std::move(completed), tests.counts};
}

/// Before the work a task's check may be red for any reason but this one.
CheckResult judge_trial(const Step& step, Completed completed) {
  const auto missing = find_what_is_missing(step, completed);
  if (!missing) return {};
  completed.failure = missing->cause;
  if (completed.advice.empty()) completed.advice = missing->remedy;
  return {std::move(completed)};
}

/// A client often learns no more than that the server failed.
void add_service_logs(const Step& step, Completed& completed) {
  const std::string& logs = step.services().last_lines;
  if (logs.empty()) return;
  completed.output = excerpt(logs, event_excerpt_bytes / 4) + completed.output;
}

}  // namespace

Result<std::unique_ptr<Runner>> prepare(const GateOrder& order, Step& step, const StopTokens& stop) {
  const Check& check = order.check();
  if (!step.lease()) {
    const bool is_of_base = order.dispatch.role == Role::base_check;
    TGRUN_TRY(is_of_base ? lease_base(step, stop) : step.take_lease(stop));
    if (step.setup_failure()) {
      step.drop_lease();
      // A setup that the work has broken is the work's fault. On a task's starting tree it proves nothing
      // either way.
      if (!is_of_base && runs_on_starting_tree(order.dispatch.role)) return step.lose_to_setup();
      return std::make_unique<ReadyReply>(Reply{*step.setup_failure()});
    }
    if (const auto rebuilt = step.paths().is_own_copy() ? rebuild(order, step, stop) : Result<>(); !rebuilt) {
      step.drop_lease();
      return std::unexpected(rebuilt.error());
    }
  }
  TGRUN_TRY(step.lease()->show_holdout(check.holdout, order.dispatch.plan->setup));
  if (check.is_callback) return prepare_callback(check, step);
  if (!check.report.empty()) TGRUN_TRY(report_of(check, step).mark_as_old());
  if (check.is_trial && check.timeout) step.need_services(ServiceNeed::none);  // They would use up its time.
  ProcessSpec spec = TGRUN_TRY(step.process(check.run));
  if (test_setting_of(check, step).go_verbosity != GoVerbosity::unknown) make_go_verbose(spec.environment);
  return std::make_unique<CommandRunner>(step, std::move(spec), !check.holdout.empty());
}

Result<CheckResult> judge(const GateOrder& order, Step& step, Reply reply, const StopTokens& stop) {
  if (step.setup_failure()) return CheckResult{std::move(reply.completed)};
  if (step.services().failure) return judge_failed_service(order, step, stop);
  if (order.check().is_trial) return judge_trial(step, std::move(reply.completed));
  CheckResult result = TGRUN_TRY(with_test_counts(order.check(), step, std::move(reply.completed)));
  if (Completed& ended = result.completed; order.dispatch.role == Role::base_check && ended.advice.empty()) {
    if (const auto missing = find_what_is_missing(step, ended))
      ended.advice = fmt::format("It cannot start, as {}. {}", missing->cause, missing->remedy);
  }
  if (order.check().holdout.empty() && !result.completed.succeeded()) {
    look_for_obstacle(order.check(), step, result, stop);
    add_service_logs(step, result.completed);
  }
  if (order.check().holdout.empty()) return result;
  TGRUN_TRY(step.lease()->show_holdout({}, {}));
  // What is in an event reaches workers, so a hold-out's words stay in logs/.
  if (!result.completed.output.empty() && !path_exists(step.files().output))
    TGRUN_TRY(step.write_log(step.files().output, result.completed.output));
  Completed told{result.completed.exit};
  if (!order.check().is_callback) told.failure = std::move(result.completed.failure);
  return CheckResult{std::move(told), result.tests};
}

}  // namespace tgrun
