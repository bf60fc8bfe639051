#include "runtime/attempt/steps/worker_runner.hpp"

#include "runtime/attempt/prompts/question.hpp"
#include "runtime/attempt/steps/assignment.hpp"
#include "runtime/attempt/steps/callback_runner.hpp"
#include "runtime/attempt/workers/acp_command.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/failure_text.hpp"

namespace tgrun {

Result<std::unique_ptr<Runner>> ask_worker(const Step& step, const WorkerChoice& worker, Briefing briefing,
                                           const std::function<std::string(const Briefing&)>& prompt_for) {
  const Plan& plan = *step.dispatch().plan;
  const WorkerSpec* spec = plan.find_worker(worker.name);
  if (spec == nullptr) return bad_input(fmt::format("there is no worker \"{}\"", worker.name));
  if (spec->kind == WorkerKind::callback) {
    std::string prompt = prompt_for(briefing);
    return std::make_unique<CallbackRunner>(step, worker.name, std::move(briefing), std::move(prompt));
  }
  auto adapter = Worker::of(plan, *spec);
  briefing.reply_form = adapter->reply_form();
  auto runner = std::make_unique<WorkerRunner>(step, worker, std::move(adapter));
  TGRUN_TRY(runner->prepare(prompt_for(briefing)));
  return runner;
}

Result<> WorkerRunner::prepare(const std::string& prompt) {
  const StepFiles& files = step_->files();
  // A file and not a pipe: it takes any size, and nothing waits for a worker that never reads it.
  TGRUN_TRY(step_->write_log(files.prompt, prompt));
  ProcessSpec spec = TGRUN_TRY(step_->process(worker_->spec(), std::bind_front(&WorkerRunner::equip, this)));
  spec.input_file = files.prompt;
  if (held_calls_) spec.timeout.reset();  // A keeper, or Slurm, would count the waits for a person.
  spec.spools_output = worker_->spec().kind != WorkerKind::command;
  is_queued_ = spec.job.has_value();
  watch_.emplace(*worker_, files);
  command_.emplace(*step_, std::move(spec));
  return {};
}

Path WorkerRunner::session() const {
  const Dispatch& dispatch = step_->dispatch();
  return step_->folder().scratch() / fmt::format("session-{}-{}{}", std::to_underlying(dispatch.task),
                                                 name_of(dispatch.role),
                                                 choice_.seat == 0 ? "" : std::to_string(choice_.seat));
}

Result<CommandLine> WorkerRunner::equip(Environment& environment, Sandbox* sandbox) {
  const Dispatch& dispatch = step_->dispatch();
  folder_.emplace(step_->folder().scratch() / fmt::format("dispatch-{}", std::to_underlying(dispatch.id)));
  Assignment assignment{.root = step_->paths().root,
                        .directory = step_->paths().directory,
                        .folder = folder_->path(),
                        .session = session(),
                        .sandbox = sandbox};
  assignment.allowance_usd = choice_.allowance_usd;
  // After a takeover, the conversation so far was with another model.
  if (!choice_.is_repeat || choice_.is_takeover) TGRUN_TRY(remove_tree(assignment.session));
  for (const Path& own : {assignment.folder, assignment.session}) {
    TGRUN_TRY(make_private_folder(own));
    if (sandbox != nullptr) sandbox->lend(own);
  }
  if (const auto home = Worker::home_of(kind_behind(worker_->spec()));
      home && (sandbox != nullptr || home->is_rewritten || worker_->spec().kind == WorkerKind::acp)) {
    cli_state_.emplace(*home, assignment.folder / "state");
    TGRUN_TRY(
        cli_state_->install(step_->folder().store(), *step_->context()->launcher, sandbox, environment));
    assignment.state = cli_state_->folder();
  } else if (home) {
    assignment.state = state_folder_of(*home, environment);
  }
  if (may_hold_calls(dispatch)) TGRUN_TRY(hold_calls(assignment));
  TGRUN_TRY(serve_callback_tools(assignment));
  TGRUN_TRY(assign(dispatch, worker_->spec(), environment, assignment));
  TGRUN_TRY(offer_lookups(dispatch, *step_->context(), worker_->spec(), assignment));
  return worker_->start(assignment, environment);
}

Result<> WorkerRunner::hold_calls(Assignment& assignment) {
  assignment.calls = assignment.folder / "calls";
  assignment.decisions = decisions_.emplace(assignment.folder.native() + ".decisions").path();
  TGRUN_TRY(write_file(assignment.decisions, ""));
  if (assignment.sandbox != nullptr) assignment.sandbox->allow_reading(assignment.decisions);
  held_calls_.emplace(step_->dispatch().id, assignment.calls, assignment.decisions,
                      step_->context()->redactions->all());
  return {};
}

Result<> WorkerRunner::serve_callback_tools(const Assignment& assignment) {
  const Dispatch& dispatch = step_->dispatch();
  if (dispatch.role != Role::executor) return {};
  for (const std::string& grant : dispatch.spec().options->tools) {
    const McpServer* server = dispatch.plan->find_server(grant);
    if (server == nullptr || !server->is_callback) continue;
    const CallbackTool& tool = step_->context()->callbacks->tools.at(grant);
    TGRUN_TRY(tool_servers_.emplace_back(assignment.folder, grant, tool, job_for(*step_)).open());
  }
  return {};
}

Result<Observation> WorkerRunner::look(const Updates& updates) {
  // The time in the queue was neither silence nor work.
  if (updates.has_left_queue) {
    is_queued_ = false;
    watch_.emplace(*worker_, step_->files());
    if (held_calls_) held_calls_->restart_clock();
  }
  if (is_queued_) return {};

  Observation seen;
  if (cli_state_) cli_state_->look();
  for (CallbackToolServer& server : tool_servers_) server.look();
  if (held_calls_) {
    for (const CallDecided& decided : updates.decisions) TGRUN_TRY(held_calls_->hear(decided));
    seen.news = held_calls_->look();
    const auto& timeout = step_->dispatch().timeout;
    is_overdue_ |= timeout && held_calls_->worked() > *timeout;
  }
  const bool is_alive =
      TGRUN_TRY(watch_->look(held_calls_ ? held_calls_->working_time() : WorkerWatch::Clock::now()));
  seen.must_end = !is_alive || is_overdue_ || (!worker_->transcript().is_complete && eludes_budget());
  if (const auto used = usage()) seen.news.emplace(seen.news.begin(), StepUsage{step_->dispatch().id, *used});
  return seen;
}

std::optional<Usage> WorkerRunner::usage() const {
  const auto used = worker_->transcript().usage();
  return !used && step_->services().failure ? Usage{.cost_usd = 0} : used;
}

bool WorkerRunner::eludes_budget() const {
  return choice_.allowance_usd && usage().value_or(Usage()).is_partial;
}

std::optional<Fault> WorkerRunner::fault_of(bool was_stopped, const Completed& completed) const {
  const Transcript& said = worker_->transcript();
  // Otherwise the next reviewer might pass what this one has found wrong.
  if (step_->dispatch().role == Role::reviewer && said.has_said_fail()) return std::nullopt;
  if (said.fault || said.is_complete) return said.fault;
  if (was_stopped && eludes_budget()) {
    return Fault{
        Fault::Kind::access,
        fmt::format("made a call of unknown cost, so the budget cannot be kept. Is a price missing{}{}?",
                    said.model.empty() ? "" : " for ", said.model)};
  }
  if (said.retrying) return said.retrying;
  if (const auto limit = watch_->idled_for())
    return Fault{.cause = "was silent for " + format_duration(*limit)};
  if (was_stopped) return Fault{.cause = "was told to stop"};
  if (worker_->spec().kind == WorkerKind::command || completed.exit.timed_out) return std::nullopt;
  const std::string_view last_words = last_lines(completed.errors, 1);
  return Fault{.cause =
                   fmt::format("ended without a result{}{}", last_words.empty() ? "" : "; ", last_words)};
}

/// A repeat would only ask again. One that was told to stop may have been cut off in mid-question.
bool WorkerRunner::broke_down_after_asking(bool was_stopped) const {
  return step_->dispatch().role == Role::executor && (!was_stopped || watch_->idled_for()) &&
         !parse_question(worker_->transcript().report).empty();
}

Result<Reply> WorkerRunner::finish(const ProcessResult& process) {
  tool_servers_.clear();
  Completed completed = TGRUN_TRY(command_->read(process));
  const bool timed_out = process.end == ProcessResult::End::stopped && is_overdue_;
  const bool was_stopped = process.end == ProcessResult::End::stopped && !is_overdue_;
  if (timed_out) completed.exit = {.code = timed_out_code, .timed_out = true};
  TGRUN_TRY(watch_->finish(completed.exit, completed.errors));
  if (auto fault = fault_of(was_stopped, completed); fault && broke_down_after_asking(was_stopped)) {
    completed.exit = {};
  } else if (fault) {
    if (!was_stopped) worker_->explain(*fault, completed.refused);
    fault->cause.insert(0, choice_.name + ' ');
    if (fault->kind == Fault::Kind::access && cli_state_ && !cli_state_->trouble().empty())
      fault->cause += "; " + cli_state_->trouble();
    fault->cause = with_advice(std::move(fault->cause), completed.advice);
    return Reply{.fault = std::move(fault)};
  }
  std::ignore = remove_tree(session());

  const Transcript& said = worker_->transcript();
  // A result counts though its CLI then hangs, and has to be ended.
  if (said.is_complete && (was_stopped || completed.exit.timed_out)) completed.exit = {};
  completed.failure = said.failure;
  Reply reply{.completed = std::move(completed), .question = said.question, .verdict = said.verdict};
  if (worker_->spec().kind != WorkerKind::command) {
    reply.text = said.report;
    reply.completed.output = excerpt(said.report, event_excerpt_bytes);
  } else if (process.output_bytes == 0) {
    reply.text = "";  // There is no file.
  }
  return reply;
}

}  // namespace tgrun
