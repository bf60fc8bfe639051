#include <memory>

#include <fmt/format.h>

#include "actors/engine/engine_core.hpp"
#include "actors/engine/held_run.hpp"
#include "actors/engine/vetting.hpp"
#include "actors/orchestrator.hpp"
#include "runtime/attempt/steps/preflight.hpp"
#include "runtime/attempt/steps/step_environment.hpp"
#include "runtime/base/concurrency/guarded.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/budget.hpp"
#include "runtime/core/state/opening.hpp"
#include "runtime/machine/loader/addition.hpp"
#include "runtime/machine/process/descriptor_limit.hpp"
#include "runtime/machine/process/own_programs.hpp"
#include "runtime/machine/process/slurm/slurm_launcher.hpp"
#include "runtime/machine/process/slurm/survey.hpp"
#include "runtime/machine/store/log_file.hpp"
#include "runtime/machine/store/retention.hpp"

namespace tgrun {
namespace {

Result<RunRequest> with_its_plan(RunRequest request, const Engine& engine) {
  if (!request.plan && request.resume) request.plan = TGRUN_TRY(engine.report(*request.resume)).plan();
  if (!request.plan || request.plan->tasks.empty())
    return bad_input("the request has no plan, or one without tasks");
  return request;
}

/// Added tasks are vetted on the caller's thread, since that blocks, and in the engine's process, since they
/// will run with its variables.
SteeringInbox::Taker taker_for(const RunContext& run, const OrchestratorHandle& orchestrator, bool has_budget,
                               const EngineCore& engine) {
  return [&run, &engine, has_budget, orchestrator](Steering steering, Answer answer) {
    Result<bool> has_sandbox = false;
    if (steering.verb == Steering::Verb::add) {
      const auto part = as_part_of(*run.plan, *steering.addition);
      has_sandbox = vet(part, has_budget, engine);
      if (!has_sandbox) {
        answer(std::unexpected(has_sandbox.error()));
        return;
      }
      run.steps.redactions->add(secret_values(*part));
    }
    tell(orchestrator, Steer{std::move(steering), std::move(answer), *has_sandbox});
  };
}

/// It looks at every run of the store, so an engine that starts many does it now and then.
void prune_old_runs(EngineCore& engine) {
  const Timestamp now = engine.services.clock();
  Timestamp due = engine.next_pruning;
  if (now < due || !engine.next_pruning.compare_exchange_strong(due, now + std::chrono::hours(1))) return;
  // Beside the run, since there may be thousands. It holds up the engine's end for a moment at most.
  const auto at_least_until = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  engine.pruning = std::jthread([&engine, now, at_least_until](const std::stop_token& stop) {
    const auto is_over = [&] {
      return stop.stop_requested() && std::chrono::steady_clock::now() > at_least_until;
    };
    const auto pruned = guarded([&]() -> Result<Pruned> {
      return prune(engine.store, now - default_retention, Spare::only_copies, *engine.services.launcher,
                   is_over);
    });
    for (const RunId& old : pruned.value_or(Pruned()).removed)
      engine.options.logger->info("removed run {}, unwritten for 30 days", old);
  });
}

/// A step holds a socket to its keeper. In a slot it also has locks, and git runs beside it.
std::uint32_t workers_that_fit(std::uint32_t wanted, const Plan& plan, spdlog::logger& logger) {
  constexpr std::uint64_t for_the_engine = 40;
  const std::uint64_t for_a_step = plan.uses_worktrees() ? 5 : 2;
  const std::uint64_t limit = descriptor_limit();
  const std::uint64_t fit =
      std::max<std::uint64_t>((limit - std::min(limit, for_the_engine)) / for_a_step, 1);
  if (fit >= std::min<std::uint64_t>(wanted, plan.tasks.size())) return wanted;
  logger.warn(
      "only {} tasks run at once, since at most {} files may be open. To allow more, raise `ulimit -n`.", fit,
      limit);
  return static_cast<std::uint32_t>(fit);
}

/// One start, from the request to the orchestrator. No step starts unless all of it succeeds.
class Start {
 public:
  Start(EngineCore& engine, const RunRequest& request)
      : engine_(&engine),
        request_(&request),
        submitted_(request.submission ? request.submission->task : "") {}

  Result<std::shared_ptr<RunLink>> run() {
    TGRUN_TRY(check_request(*request_, *engine_));
    TGRUN_TRY(vet_request());
    HeldRun held = TGRUN_TRY(hold_run_for(*request_, *engine_, written_));
    auto steps = open(held);
    // A new run that was refused would hide the one before it, and a resume would not know its options.
    if (!steps && held.recorder.state().seq == written_.size()) std::ignore = remove_tree(held.folder.root());
    if (!steps) return std::unexpected(steps.error());
    // Only now, so that the run which goes on and its slots are in use, and stay however old they are.
    prune_old_runs(*engine_);
    return hand_over(std::move(held), std::move(*steps));
  }

 private:
  Result<StepContext> open(HeldRun& held) {
    const RunState& state = held.recorder.state();
    TGRUN_TRY(fit_to(state));
    const Slurm slurm(*engine_->services.launcher, held.folder.id(), held.folder.scratch());
    // A killed engine's jobs may outlive it, and must not work beside those that repeat them.
    if (state.venue == Venue::slurm && state.status != RunStatus::done) TGRUN_TRY(slurm.end_jobs());
    StepContext steps{.folder = held.folder,
                      .launcher = engine_->services.launcher.get(),
                      .brief = engine_->services.brief.get(),
                      .lasting = engine_->services.lasting.get(),
                      .secrets = request_->plan->secrets,
                      .redactions = std::make_shared<Redactions>(secret_values(*opening_.plan)),
                      .reports = std::make_shared<Reports>(held.folder, state)};
    if (request_->on.value_or(state.venue) == Venue::slurm) TGRUN_TRY(move_to_cluster(slurm, steps));
    steps.workspace =
        TGRUN_TRY(engine_->services.open_workspace({&held.folder, &state, request_->base, request_->from,
                                                    steps.redactions, engine_->warner(), request_->rebase},
                                                   opening_));
    TGRUN_TRY(record_opening(held.recorder, opening_));
    std::ranges::move(TGRUN_TRY(commit(held)), std::back_inserter(written_));
    return steps;
  }

  Result<> vet_request() {
    const RunRequest& request = *request_;
    const std::uint32_t most = engine_->options.max_workers;
    // Which budget the run is under shows only with its state.
    const bool has_sandbox = TGRUN_TRY(vet(request.plan, false, *engine_, submitted_));
    opening_ = {.plan = request.plan,
                .max_workers = workers_that_fit(std::min(most, request.plan->max_parallel.value_or(most)),
                                                *request.plan, *engine_->options.logger),
                .only = request.only,
                .retry = request.retry,
                .note = repair_utf8(request.note),
                .allow_red_base = request.allow_red_base,
                .has_sandbox = has_sandbox,
                .budget_usd = request.budget_usd,
                .lifts_pause = request.lifts_pause,
                .submission = request.submission,
                .planning = request.planning,
                .keeps_guards = request.keeps_guards,
                .on = request.on,
                .answer = request.answer,
                .drop = request.drop,
                .is_for_branch = request.rebase || !request.drop.empty()};
    if (opening_.answer) opening_.answer->text = repair_utf8(opening_.answer->text);
    if (opening_.submission) opening_.submission->report = repair_utf8(opening_.submission->report);
    return {};
  }

  /// The tasks that were added to the run, and the budget that an earlier caller gave, still hold.
  Result<> fit_to(const RunState& state) {
    const Plan& plan = *request_->plan;
    if (state.origin.workdir != plan.workdir)
      return bad_input(fmt::format("run {} works in {}, and the plan now names {}", state.id,
                                   state.origin.workdir, plan.workdir));
    TGRUN_TRY(check_isolation(state, plan));
    opening_.plan = TGRUN_TRY(with_added_tasks(request_->plan, *state.plan));
    settle_budget(state);
    if (opening_.plan != request_->plan)
      opening_.has_sandbox = TGRUN_TRY(vet(opening_.plan, has_budget_, *engine_, submitted_));
    return check_prices(*opening_.plan, has_budget_);
  }

  void settle_budget(const RunState& state) {
    const Plan& plan = *opening_.plan;
    const auto standing =
        plan.budget_usd == state.plan->budget_usd ? state.given_budget_usd() : plan.budget_usd;
    if (request_->keeps_guards && opening_.budget_usd)
      opening_.budget_usd = std::min(*opening_.budget_usd, standing.value_or(no_budget));
    const auto given = opening_.budget_usd ? opening_.budget_usd : standing;
    // A run that has stopped at the default goes on under a higher budget with the workers that it has.
    const bool has_outgrown_default =
        !state.unpriced.empty() && has_spent(state, state.plan->default_budget_usd());
    has_budget_ = is_limit(given) && !has_outgrown_default;
    if (!has_budget_ && is_limit(given.value_or(plan.default_budget_usd())))
      opening_.unpriced = unpriced_workers(plan);
  }

  Result<> move_to_cluster(const Slurm& slurm, StepContext& steps) {
    steps.cluster_credentials = TGRUN_TRY(credentials_socket(slurm));
    TGRUN_TRY(survey_cluster(slurm, *opening_.plan, opening_.has_sandbox));
    cluster_launcher_ =
        std::make_unique<SlurmLauncher>(slurm, *engine_->services.lasting, TGRUN_TRY(keeper_program()));
    steps.launcher = cluster_launcher_.get();
    return {};
  }

  std::shared_ptr<RunLink> hand_over(HeldRun held, StepContext steps) {
    const Services& services = engine_->services;
    const auto& logger = engine_->options.logger;
    const Plan& plan = *opening_.plan;
    logger->info("run {} starts in {} with {} workers", held.folder.id(), plan.workdir, opening_.max_workers);
    if (held.recorder.state().is_paused)
      logger->warn("run {0} is paused, and starts no step until `tgrun resume --run {0}`", held.folder.id());

    steps.callbacks = &engine_->options.callbacks;
    if (services.open_knowledge)
      steps.knowledge = services.open_knowledge(engine_->store, plan, engine_->warner());

    auto link = std::make_shared<RunLink>(held.folder, engine_->options.store);
    steps.kill = link->kill.get_token();
    auto completion = on_a_passing_thread(
        [&] { return std::make_shared<Completion>(link, services, request_->subscriber, logger); });
    // Its end may wait for a steering that needs the launcher, so it is kept off the thread that lets go
    // last.
    const std::shared_ptr<RunContext> context(
        new RunContext(services, std::move(completion), std::move(steps)),
        [apart = services.lasting.get()](const RunContext* ended) {
          apart->post([ended] { std::default_delete<const RunContext>()(ended); });
        });
    context->lock = std::move(held.lock);
    context->cluster_launcher = std::move(cluster_launcher_);
    context->log = std::move(held.log);
    context->logger = logger;
    context->worker_limit = &engine_->worker_limit;
    context->plan = opening_.plan;
    context->is_remembered = request_->is_remembered;
    if (!plan.notify.empty()) context->completion->notice_lock = lock_notices(held.folder);
    context->completion->publish(std::move(written_));

    // With one worker, the order makes no difference to the time.
    RunPolicy policy{
        opening_.max_workers, request_->fail_fast,
        opening_.max_workers > 1 ? forecast_for(*request_, held.folder.id(), *engine_) : Forecast()};
    const auto orchestrator = on_a_passing_thread([&] {
      return services.actors->spawn<Orchestrator>(context, held.recorder.take_state(), std::move(policy));
    });
    link->inbox->hand_to(taker_for(*context, orchestrator, has_budget_, *engine_));
    // Some file systems hold no sockets, and a run is worth having even so.
    if (auto control = services.open_control(held.folder, link->inbox)) {
      context->control = std::move(*control);
    } else {
      logger->warn("the run cannot be steered while it is live: {}", control.error().message);
    }
    return link;
  }

  EngineCore* engine_;
  const RunRequest* request_;
  std::string submitted_;
  Opening opening_;
  std::vector<Event> written_;
  bool has_budget_ = false;
  std::unique_ptr<Launcher> cluster_launcher_;
};

}  // namespace

Result<Run> Engine::start(const RunRequest& request) {
  if (core_->is_closing) return cannot_go_on("the engine is being destroyed");
  const RunRequest whole = TGRUN_TRY(with_its_plan(request, *this));
  if (whole.plan->uses_worktrees() && !whole.fresh) TGRUN_TRY(follow_move(whole.plan->workdir));
  auto link = TGRUN_TRY(Start(*core_, whole).run());
  const std::scoped_lock lock(core_->mutex);
  core_->runs.remove_if(
      [](const auto& run) { return run->delivered.wait_for(Duration()) == std::future_status::ready; });
  return Run(core_->runs.emplace_back(std::move(link)));
}

Result<RunReport> Engine::foresee(const RunRequest& request) const {
  const RunRequest whole = TGRUN_TRY(with_its_plan(request, *this));
  TGRUN_TRY(check_request(whole, *core_));
  const auto folder =
      whole.resume ? TGRUN_TRY(core_->store.find(*whole.resume)) : latest_run_of(whole, *core_);
  RunState earlier = folder ? TGRUN_TRY(replay_log(folder->events())).state : RunState();
  Recorder recorder(whole.resume || goes_on(earlier, whole, *core_) ? std::move(earlier) : RunState(),
                    core_->services.clock);
  if (recorder.state().seq == 0) TGRUN_TRY(recorder.record(Event{RunCreated{}}));
  TGRUN_TRY(check_isolation(recorder.state(), *whole.plan));
  TGRUN_TRY(record_opening(recorder, {.plan = TGRUN_TRY(with_added_tasks(whole.plan, *recorder.state().plan)),
                                      .only = whole.only,
                                      .retry = whole.retry,
                                      .submission = whole.submission,
                                      .answer = whole.answer,
                                      .drop = whole.drop}));
  return RunReport(std::make_shared<RunState>(recorder.take_state()), folder ? folder->root() : Path(),
                   core_->options.store);
}

}  // namespace tgrun
