#include "runtime/attempt/steps/execution.hpp"

#include <future>

#include "runtime/attempt/prompts/question.hpp"
#include "runtime/attempt/steps/briefing.hpp"
#include "runtime/attempt/steps/item_reports.hpp"
#include "runtime/attempt/steps/worker_runner.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/store/reports.hpp"

namespace tgrun {
namespace {

constexpr std::size_t max_whole_report_bytes = std::size_t{128} << 20;

Result<std::string> question_in(const Reply& reply, const Step& step) {
  constexpr std::size_t max_bytes = 200'000;  // Enough to hold the longest question.
  if (reply.completed.exit.timed_out || reply.completed.exit.signal) return "";
  if (std::string asked = tidy_question(reply.question); !asked.empty()) return asked;
  return parse_question(reply.text ? *reply.text : TGRUN_TRY(read_excerpt(step.files().output, max_bytes)));
}

std::unique_ptr<Runner> reply_with(const std::string& report) {
  return std::make_unique<ReadyReply>(
      Reply{.completed = {.output = excerpt(report, event_excerpt_bytes)}, .text = report});
}

Result<> keep_report(const Reply& reply, const Step& step) {
  const std::string& task = step.dispatch().spec().id;
  const std::string& log = step.files().output;
  const std::string& logged = reply.completed.output;
  Reports& reports = *step.context()->reports;
  if (!reply.text) return reports.link(task, log, logged);
  if (reply.text->empty() || path_exists(log)) return reports.write(task, *reply.text, logged);
  TGRUN_TRY(step.write_log(log, *reply.text));
  return reports.link(task, log, logged);
}

Result<std::string> flaw_in_its_list(const ExecutorOrder& order, const Step& step) {
  const WorkerSpec* worker = order.dispatch.plan->find_worker(order.worker.name);
  if (!order.gives_list || worker == nullptr) return "";
  const std::string report =
      TGRUN_TRY(step.context()->reports->read(order.dispatch.spec().id, max_whole_report_bytes));
  return flaw_in_list(report, worker->kind);
}

}  // namespace

Result<std::unique_ptr<Runner>> prepare(const ExecutorOrder& order, Step& step, const StopTokens& stop) {
  const TaskSpec& task = order.dispatch.spec();
  Reports& reports = *step.context()->reports;
  if (task.is_fan_out())
    return reply_with(
        TGRUN_TRY(join_reports(*order.dispatch.plan, task.id, reports, max_whole_report_bytes)));
  TGRUN_TRY(step.take_lease(stop, &order));
  // If its earlier work broke the setup, landed or not, this attempt is the chance to mend it.
  if (step.setup_failure() && order.dispatch.bound_to.empty() &&
      TGRUN_TRY(step.lease()->began_as(order.base)))
    return step.lose_to_setup();
  // Likewise for a service, once it has failed to start.
  const EarlierChanges changes = order.history.changes;
  if (order.worker.is_repeat && (changes == EarlierChanges::in_place || changes == EarlierChanges::landed))
    step.need_services(ServiceNeed::those_that_start);

  if (order.supplied) return reply_with(step.redact(*order.supplied));
  if (order.keeps_work) return reply_with(TGRUN_TRY(reports.read(task.id, max_whole_report_bytes)));
  if (task.prompt.empty()) return std::make_unique<CommandRunner>(step, TGRUN_TRY(step.process(task.run)));

  Briefing briefing = TGRUN_TRY(gather_briefing(step));
  if (order.worker.is_repeat) briefing.redacted_files = TGRUN_TRY(step.lease()->redacted_since(order.base));
  if (const auto& resolution = order.history.resolution) {
    briefing.conflicts = read_conflicts(step, resolution->files);
  } else {
    step.briefed = add_knowledge(step, briefing);
  }
  return ask_worker(step, order.worker, std::move(briefing),
                    std::bind_front(executor_prompt, std::cref(order)));
}

Result<ExecutorResult> judge(const ExecutorOrder& order, Step& step, Reply reply, const StopTokens& stop) {
  ExecutorResult result;
  if (!order.worker.name.empty()) result.question = TGRUN_TRY(question_in(reply, step));
  TGRUN_TRY(keep_report(reply, step));
  result.completed = std::move(reply.completed);
  if (order.dispatch.spec().is_fan_out()) return result;
  if (result.completed.succeeded() && result.question.empty())
    result.completed.failure = TGRUN_TRY(flaw_in_its_list(order, step));
  TGRUN_TRY(step.keep_leftovers(result.completed));
  TGRUN_TRY(step.lease()->take_work(order, result));
  // The diff is for people, who want it most where a red gate keeps the work from its reviewer.
  std::future<void> logging;
  if (!order.base.empty())
    logging = std::async([&] { std::ignore = log_changes(step, order.base, result.commit, stop); });
  TGRUN_TRY(step.lease()->save_work(order, result));
  if (logging.valid()) logging.get();
  return result;
}

}  // namespace tgrun
