#include "actors/engine.hpp"

#include <spdlog/logger.h>

#include "actors/held_run.hpp"
#include "actors/orchestrator.hpp"
#include "actors/vetting.hpp"
#include "runtime/concurrency/thread_pool.hpp"
#include "runtime/control/control_socket.hpp"
#include "runtime/control/notice.hpp"
#include "runtime/plan/addition.hpp"
#include "runtime/state/opening.hpp"
#include "runtime/state/status_json.hpp"
#include "runtime/state/steer.hpp"
#include "runtime/steps/preflight.hpp"
#include "runtime/steps/step_environment.hpp"
#include "runtime/store/log_file.hpp"
#include "runtime/store/retention.hpp"
#include "runtime/text/excerpt.hpp"
#include "runtime/workspace/shadow_git.hpp"

namespace tgrun {
namespace {

/// Writes what the engine has recorded outside its actors, and gives those events.
Result<std::vector<Event>> commit(HeldRun& run) {
  auto events = run.recorder.take_unwritten();
  TGRUN_TRY(run.log->append(events));
  TGRUN_TRY(run.log->sync());
  std::ignore = replace_file(run.folder.snapshot(), status_json(run.recorder.state()));
  return events;
}

std::function<void(std::vector<Event>)> publisher(const Subscriber& subscriber,
                                                  const std::shared_ptr<Background>& thread,
                                                  const std::shared_ptr<spdlog::logger>& logger) {
  if (!subscriber) return [](const std::vector<Event>& /*events*/) {};
  const auto deliver = std::make_shared<Subscriber>([subscriber, logger](const Event& event) {
    try {
      subscriber(event);
    } catch (...) {
      logger->warn("the subscriber threw an exception on event {}", event.seq);
    }
  });
  return [deliver, thread](std::vector<Event> events) {
    thread->post([deliver, events = std::move(events)] {
      for (const Event& event : events) (*deliver)(event);
    });
  };
}

/// Added tasks are vetted on the caller's thread, since that blocks, and in the engine's process, since they
/// will run with its variables.
Helm::Taker taker_for(const RunContext& run, OrchestratorHandle orchestrator, bool has_budget,
                      const EngineOptions& options) {
  return [&run, orchestrator = std::move(orchestrator), has_budget, &options](Steering steering,
                                                                              Answer answer) {
    if (steering.verb == Steering::Verb::add) {
      const auto part = as_part_of(*run.plan, *steering.addition);
      const auto has_sandbox = vet(part, has_budget, options, *run.services);
      if (!has_sandbox) {
        answer(std::unexpected(has_sandbox.error()));
        return;
      }
      run.setting.precautions->add(*has_sandbox, secret_values(*part));
    }
    tell(orchestrator, Steer{std::move(steering), std::move(answer), run.setting.precautions->has_sandbox()});
  };
}

}  // namespace

Result<std::unique_ptr<Engine>> Engine::create(EngineOptions options) {
  return std::make_unique<Engine>(std::move(options), TGRUN_TRY(Services::of_this_machine()));
}

Engine::Engine(EngineOptions options, Services services)
    : options_(std::move(options)), services_(std::move(services)) {
  if (!options_.logger) options_.logger = std::make_shared<spdlog::logger>("tgrun");
}

Engine::~Engine() {
  for (const Run& run : runs_) run.cancel();
  for (const Run& run : runs_) run.outcome_.wait();
}

Result<Run> Engine::start(const RunRequest& request) {
  TGRUN_TRY(check_request(request, options_));
  const Plan& plan = *request.plan;
  const std::string submitted = request.submission ? request.submission->task : "";
  Opening opening{
      .plan = request.plan,
      .max_workers = std::min(options_.max_workers, plan.max_parallel.value_or(options_.max_workers)),
      .only = request.only,
      .retry = request.retry,
      .note = repair_utf8(request.note),
      .allow_red_base = request.allow_red_base,
      .has_sandbox =
          TGRUN_TRY(vet(request.plan, request.budget_usd.has_value(), options_, services_, submitted)),
      .budget_usd = request.budget_usd,
      .lifts_pause = request.lifts_pause,
      .submission = request.submission,
      .planning = request.planning,
      .keeps_guards = request.keeps_guards};

  std::vector<Event> written;
  HeldRun held = TGRUN_TRY(hold_run_for(request, options_, services_, written));
  if (const std::string& workdir = held.recorder.state().origin.workdir; workdir != plan.workdir) {
    return bad_input(fmt::format("run {} works in {}, and the plan now names {}", held.folder.id(), workdir,
                                 plan.workdir));
  }
  // After the choice, so that the run which goes on is live, and stays however old it is.
  for (const RunId& old :
       prune(options_.store, services_.clock() - default_retention, *services_.launcher).removed) {
    options_.logger->info("removed run {}, unwritten for 30 days", old);
  }
  TGRUN_TRY(check_isolation(held.recorder.state(), plan));
  // The tasks that were added to the run, and the budget that an earlier caller gave, still hold.
  opening.plan = TGRUN_TRY(with_added_tasks(request.plan, *held.recorder.state().plan));
  const bool has_budget = request.budget_usd || held.recorder.state().callers_budget_usd;
  if (opening.plan != request.plan)
    opening.has_sandbox = TGRUN_TRY(vet(opening.plan, has_budget, options_, services_, submitted));
  TGRUN_TRY(check_prices(*opening.plan, has_budget));
  auto workspace = TGRUN_TRY(
      services_.open_workspace({&held.folder, &held.recorder.state(), request.base, request.from}, opening));
  const RunPolicy policy{opening.max_workers, request.fail_fast};
  TGRUN_TRY(record_opening(held.recorder, opening));
  std::ranges::move(TGRUN_TRY(commit(held)), std::back_inserter(written));
  options_.logger->info("run {} starts in {} with {} workers", held.folder.id(), plan.workdir,
                        policy.max_workers);

  Run run(held.folder);
  if (request.subscriber) run.subscriber_thread_ = std::make_shared<ThreadPool>(1);
  const auto precautions = std::make_shared<Precautions>(opening.has_sandbox, secret_values(*opening.plan));
  const auto context = std::make_shared<RunContext>(
      services_,
      StepSetting{held.folder, std::move(workspace), services_.launcher.get(), plan.secrets, precautions});
  if (services_.open_lore) {
    context->setting.lore = services_.open_lore(
        options_.store, *opening.plan,
        [logger = options_.logger](const std::string& warning) { logger->warn("{}", warning); });
  }
  context->is_remembered = request.is_remembered;
  context->lock = std::move(held.lock);
  context->log = std::move(held.log);
  context->logger = options_.logger;
  context->publish = publisher(request.subscriber, run.subscriber_thread_, options_.logger);
  context->cancel = run.cancel_.get_token();
  context->kill = run.kill_.get_token();
  context->signal = run.signal_;
  context->plan = opening.plan;
  context->helm = run.helm_;
  if (!plan.notify.empty()) context->completion->notice_lock = lock_notices(held.folder);
  run.outcome_ = context->completion->promise.get_future();
  context->publish(std::move(written));
  if (held.recorder.state().is_paused)
    options_.logger->warn("run {0} is paused, and starts no step until `tgrun resume --run {0}`", run.id());
  const auto orchestrator =
      services_.actors->spawn<Orchestrator>(context, held.recorder.take_state(), policy);
  run.helm_->hand_to(taker_for(*context, orchestrator, has_budget, options_));
  // Some file systems hold no sockets, and a run is worth having even so.
  if (auto control = services_.open_control(held.folder, run.helm_)) {
    context->control = std::move(*control);
  } else {
    options_.logger->warn("the run cannot be steered while it is live: {}", control.error().message);
  }

  std::erase_if(runs_, [](const Run& earlier) { return earlier.finished(); });
  runs_.push_back(run);
  return run;
}

Result<RunState> Engine::foresee(const RunRequest& request) const {
  TGRUN_TRY(check_request(request, options_));
  const auto folder =
      request.resume ? TGRUN_TRY(options_.store.find(*request.resume)) : latest_run_of(request, options_);
  RunState earlier = folder ? TGRUN_TRY(replay_log(folder->events())).state : RunState();
  Recorder recorder(request.resume || goes_on(earlier) ? std::move(earlier) : RunState(), services_.clock);
  if (recorder.state().seq == 0) TGRUN_TRY(recorder.record(Event{RunCreated{}}));
  TGRUN_TRY(check_isolation(recorder.state(), *request.plan));
  TGRUN_TRY(
      record_opening(recorder, {.plan = TGRUN_TRY(with_added_tasks(request.plan, *recorder.state().plan)),
                                .only = request.only,
                                .retry = request.retry,
                                .submission = request.submission}));
  return recorder.take_state();
}

Result<bool> Engine::steer(const RunId& run, const Steering& steering) {
  const RunFolder folder = TGRUN_TRY(options_.store.find(run));
  if (TGRUN_TRY(steer_live_run(folder, steering))) return true;
  auto held = hold_run(folder, services_);
  // An engine may have taken the run up meanwhile.
  if (!held)
    return TGRUN_TRY(steer_live_run(folder, steering)) ? Result<bool>(true) : std::unexpected(held.error());
  const RunState& state = held->recorder.state();
  TGRUN_TRY(record_interruption(held->recorder));
  TGRUN_TRY(check_steering(state, steering));
  if (steering.verb == Steering::Verb::add)
    TGRUN_TRY(vet(as_part_of(*state.plan, *steering.addition), state.budget_usd().has_value(), options_,
                  services_));
  TGRUN_TRY(record_steering(held->recorder, steering, false));
  TGRUN_TRY(commit(*held));
  return false;
}

Result<Restored> Engine::restore(const RunId& run, const RestoreTarget& target) {
  HeldRun held = TGRUN_TRY(hold_run(TGRUN_TRY(options_.store.find(run)), services_));
  TGRUN_TRY(record_interruption(held.recorder));
  if (held.recorder.state().plan->uses_worktrees()) {
    return bad_input(
        "there is nothing to restore: in worktree isolation only `tgrun apply` changes your files");
  }
  Rollback rollback = TGRUN_TRY(plan_rollback(held.recorder.state(), target));
  ShadowGit shadow(*services_.launcher, held.folder, held.recorder.state().origin.workdir, {});
  const auto current = shadow.save_before_restoring(rollback.checkpoint);
  if (!current)
    return cannot_go_on("nothing is restored, as the files cannot be saved first: " +
                        current.error().message);

  Restored restored{.checkpoint = rollback.checkpoint, .saved = *current};
  for (const Event& discard : std::views::reverse(rollback.discards))
    restored.reopened.push_back(discard.task);
  // Logged before a file changes: a restore that is cut short leaves no task done, and can be undone.
  TGRUN_TRY(held.recorder.record(std::move(rollback.discards)));
  TGRUN_TRY(held.recorder.record(Event{WorkspaceRestored{rollback.checkpoint, *current}}));
  TGRUN_TRY(commit(held));
  // People mend the plan first and restore second, so the plan file stays as it is.
  const Path plan_file = held.recorder.state().origin.plan_file;
  const auto plan = read_file(plan_file);
  restored.removed = TGRUN_TRY(shadow.restore(rollback.checkpoint, *current));
  if (plan && read_file(plan_file).value_or("") != *plan) TGRUN_TRY(write_file(plan_file, *plan));
  return restored;
}

}  // namespace tgrun
