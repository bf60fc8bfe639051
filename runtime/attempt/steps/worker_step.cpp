#include "runtime/attempt/steps/worker_step.hpp"

#include <fmt/core.h>

#include "runtime/attempt/steps/assignment.hpp"
#include "runtime/attempt/steps/callback_step.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/store/reports.hpp"

namespace tgrun {

Result<Step::Start> WorkerStep::start_worker(Prompter prompt_for, Briefing briefing) {
  const WorkerSpec* spec = order().plan->find_worker(order().step.worker);
  if (spec == nullptr) return bad_input(fmt::format("there is no worker \"{}\"", order().step.worker));
  worker_ = Worker::of(*order().plan, *spec);
  briefing.reply_form = worker_->reply_form();
  if (order().is_takeover) TGRUN_TRY(remove_tree(session()));  // The conversation was with another model.
  // A file and not a pipe: it takes any size, and nothing waits for a worker that never reads it.
  TGRUN_TRY(write_log(files().prompt, prompt_for(order(), briefing)));
  ProcessSpec started = TGRUN_TRY(process(*spec, std::bind_front(&WorkerStep::equip, this)));
  started.input_file = files().prompt;
  if (desk_) started.timeout.reset();  // A keeper, or Slurm, would count the waits for a person.
  started.spools_output = spec->kind != WorkerKind::command;
  watch_.emplace(*worker_, files());
  is_queued_ = started.job.has_value();
  return started;
}

Path WorkerStep::session() const {
  return setting().folder.scratch() /
         fmt::format("session-{}-{}", std::to_underlying(order().task), name_of(order().step.role));
}

Result<CommandLine> WorkerStep::equip(Environment& environment, Sandbox* sandbox) {
  const Path& folder = folder_
                           .emplace(setting().folder.scratch() /
                                    fmt::format("dispatch-{}", std::to_underlying(order().step.dispatch)))
                           .path();
  Assignment assignment{.root = site().root,
                        .directory = site().directory,
                        .folder = folder,
                        .session = session(),
                        .sandbox = sandbox};
  if (!order().is_repeat) TGRUN_TRY(remove_tree(assignment.session));
  for (const Path& own : {assignment.folder, assignment.session}) {
    TGRUN_TRY(make_private_folder(own));
    if (sandbox != nullptr) sandbox->show_as(own, own, true);
  }
  if (const auto home = Worker::home_of(worker_->spec().kind);
      home && (sandbox != nullptr || home->is_rewritten)) {
    TGRUN_TRY(cli_state_.emplace(*home, folder / "state")
                  .install(setting().folder.store(), *setting().launcher, sandbox, environment));
    assignment.state = cli_state_->folder();
  } else if (home) {
    assignment.state = state_folder_of(*home, environment);
  }
  if (may_hold_calls(order())) TGRUN_TRY(open_desk(assignment));
  TGRUN_TRY(open_tool_desks(assignment));
  TGRUN_TRY(assign(order(), worker_->spec(), environment, assignment));
  TGRUN_TRY(offer_lookups(order(), setting(), worker_->spec(), assignment));
  return worker_->start(assignment, environment);
}

Result<> WorkerStep::open_desk(Assignment& assignment) {
  assignment.calls = assignment.folder / "calls";
  assignment.decisions = decisions_.emplace(assignment.folder.native() + ".decisions").path();
  TGRUN_TRY(write_file(assignment.decisions, ""));
  if (assignment.sandbox != nullptr) assignment.sandbox->allow_reading(assignment.decisions);
  desk_.emplace(dispatch(), assignment.calls, assignment.decisions, setting().precautions->redacted());
  return {};
}

Result<> WorkerStep::open_tool_desks(const Assignment& assignment) {
  if (order().step.role != Role::executor) return {};
  for (const std::string& grant : order().spec().options->tools) {
    const McpServer* server = order().plan->find_server(grant);
    if (server == nullptr || !server->is_callback) continue;
    TGRUN_TRY(tool_desks_
                  .emplace_back(assignment.folder, grant, setting().callbacks->tools.at(grant),
                                job_for(order(), setting().folder, site()))
                  .open());
  }
  return {};
}

/// The time in the queue was neither silence nor work.
void WorkerStep::note_start() {
  if (!std::exchange(is_queued_, false)) return;
  watch_.emplace(*worker_, files());
  if (desk_) desk_->restart_clock();
}

Result<bool> WorkerStep::look() {
  if (!watch_ || is_queued_) return true;
  if (cli_state_) cli_state_->look();
  for (CallbackToolServer& desk : tool_desks_) desk.look();
  if (desk_) {
    for (StepNews& news : desk_->look()) announce(std::move(news));
    is_overdue_ |= order().timeout && desk_->worked() > *order().timeout;
  }
  return TGRUN_TRY(watch_->look(desk_ ? desk_->working_time() : WorkerWatch::Clock::now())) && !is_overdue_ &&
         (worker_->transcript().is_complete || !eludes_budget());
}

bool WorkerStep::eludes_budget() const {
  return order().allowance_usd && usage().value_or(Usage()).is_partial;
}

std::optional<Usage> WorkerStep::usage() const {
  if (watch_) return worker_->transcript().usage();
  return order().step.worker.empty() ? std::nullopt
                                     : std::optional(Usage{.cost_usd = 0});  // It never started.
}

/// Why the worker came to no answer, through no fault of the task.
std::optional<Fault> WorkerStep::fault_of(const ProcessResult& process, const StepResult& result) const {
  const Transcript& said = worker_->transcript();
  if (said.fault || said.is_complete) return said.fault;
  if (process.end == ProcessResult::End::stopped && eludes_budget()) {
    return Fault{
        Fault::Kind::access,
        fmt::format("made a call of unknown cost, so the budget cannot be kept. Is a price missing{}{}?",
                    said.model.empty() ? "" : " for ", said.model)};
  }
  if (said.retrying) return said.retrying;
  if (const auto limit = watch_->idled_for())
    return Fault{.cause = "was silent for " + format_duration(*limit)};
  if (process.end == ProcessResult::End::stopped) return Fault{.cause = "was told to stop"};
  if (worker_->spec().kind == WorkerKind::command || process.exit.timed_out) return std::nullopt;
  const std::string_view last_words = last_lines(result.errors, 1);
  return Fault{.cause =
                   fmt::format("ended without a result{}{}", last_words.empty() ? "" : "; ", last_words)};
}

Result<StepEnd> WorkerStep::conclude(const ProcessResult& process) {
  tool_desks_.clear();
  StepResult result = TGRUN_TRY(read_result(process));
  std::optional<std::string> report;
  if (watch_) {
    TGRUN_TRY(watch_->finish(process.exit, result.errors));
    if (auto fault = fault_of(process, result)) {
      fault->cause.insert(0, order().step.worker + ' ');
      if (fault->kind == Fault::Kind::access && cli_state_ && !cli_state_->trouble().empty())
        fault->cause += "; " + cli_state_->trouble();
      return lost(std::move(*fault));
    }
    const Transcript& said = worker_->transcript();
    // A result counts though its CLI then hangs, and has to be ended.
    if (said.is_complete && (process.end == ProcessResult::End::stopped || process.exit.timed_out))
      result.exit = {};
    if (worker_->spec().kind != WorkerKind::command)
      result.output = excerpt(*(report = said.report), event_excerpt_bytes);
    result.usage = said.usage();
    result.failure = said.failure;
    std::ignore = remove_tree(session());
  }
  TGRUN_TRY(take_reply(report || process.output_bytes > 0 ? report : "", result));
  return leave(std::move(result));
}

Result<StepEnd> WorkerStep::conclude_stopped(const ProcessResult& process) {
  if (!watch_) return Step::conclude_stopped(process);
  ProcessResult ended = process;
  if (is_overdue_) {
    ended.end = ProcessResult::End::ran;
    ended.exit = {.code = timed_out_code, .timed_out = true};
  }
  return conclude(ended);
}

void WorkerStep::clean_up() {
  tool_desks_.clear();
  cli_state_.reset();
  decisions_.reset();
  folder_.reset();
  ProcessStep::clean_up();
}

}  // namespace tgrun
