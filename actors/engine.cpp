#include "actors/engine.hpp"

#include <spdlog/logger.h>

#include "actors/held_run.hpp"
#include "actors/orchestrator.hpp"
#include "runtime/concurrency/thread_pool.hpp"
#include "runtime/state/opening.hpp"
#include "runtime/state/status_json.hpp"
#include "runtime/steps/confinement.hpp"
#include "runtime/steps/preflight.hpp"
#include "runtime/steps/step_environment.hpp"
#include "runtime/store/retention.hpp"
#include "runtime/text/excerpt.hpp"
#include "runtime/text/suggestion.hpp"
#include "runtime/workspace/shadow_git.hpp"

namespace tgrun {
namespace {

/// Before a run is made, so that a mistyped name leaves nothing behind.
Result<> check_names(const Plan& plan, const std::vector<std::string>& names) {
  const auto ids = plan.tasks | std::views::transform(&TaskSpec::id);
  for (const std::string& name : names) {
    if (std::ranges::find(ids, name) != ids.end()) continue;
    return bad_input(fmt::format("the plan has no task \"{}\".{}", name, did_you_mean(name, ids)));
  }
  return {};
}

Result<bool> has_sandbox(const Plan& plan, const EngineOptions& options, const Services& services) {
  const auto probe = [&]() -> Result<> {
    TGRUN_TRY(make_private_folder(options.store.runs()));
    return services.probe_sandbox(options.store.runs() / (".probe-" + services.new_run_id()));
  };
  return settle_sandbox(plan, probe,
                        [&](const std::string& warning) { options.logger->warn("{}", warning); });
}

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
  const Plan& plan = *request.plan;
  if (options_.max_workers == 0 || plan.max_parallel == 0)
    return bad_input("a run needs at least one worker");
  TGRUN_TRY(check_names(plan, request.only));
  TGRUN_TRY(check_names(plan, request.retry));
  TGRUN_TRY(preflight(request.plan));
  TGRUN_TRY(check_prices(plan, request.budget_usd || plan.budget_usd));
  if (!plan.uses_worktrees() && !(request.base + request.from).empty())
    return bad_input("--base and --from need worktree isolation");
  for (const TaskSpec& task : plan.tasks) {
    if (request.from.empty() || task.artifacts.empty() || std::ranges::count(request.retry, task.id) == 0)
      continue;
    return bad_input(
        fmt::format("--from: task \"{}\" has artifacts, which a commit cannot bring. Use --note.", task.id));
  }
  Opening opening{
      .plan = request.plan,
      .max_workers = std::min(options_.max_workers, plan.max_parallel.value_or(options_.max_workers)),
      .only = request.only,
      .retry = request.retry,
      .note = repair_utf8(request.note),
      .allow_red_base = request.allow_red_base,
      .has_sandbox = TGRUN_TRY(has_sandbox(plan, options_, services_)),
      .budget_usd = request.budget_usd};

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
  // The budget that an earlier caller gave still holds, and the plan may have new workers.
  if (held.recorder.state().callers_budget_usd) TGRUN_TRY(check_prices(plan, true));
  auto workspace = TGRUN_TRY(
      services_.open_workspace({&held.folder, &held.recorder.state(), request.base, request.from}, opening));
  const RunPolicy policy{opening.max_workers, request.fail_fast};
  TGRUN_TRY(record_opening(held.recorder, opening));
  std::ranges::move(TGRUN_TRY(commit(held)), std::back_inserter(written));
  options_.logger->info("run {} starts in {} with {} workers", held.folder.id(), plan.workdir,
                        policy.max_workers);

  Run run(held.folder);
  if (request.subscriber) run.subscriber_thread_ = std::make_shared<ThreadPool>(1);
  auto context = std::make_shared<RunContext>(
      services_, StepSetting{held.folder, std::move(workspace), services_.launcher.get(), opening.has_sandbox,
                             plan.secrets, secret_values(plan)});
  context->lock = std::move(held.lock);
  context->log = std::move(held.log);
  context->logger = options_.logger;
  context->publish = publisher(request.subscriber, run.subscriber_thread_, options_.logger);
  context->cancel = run.cancel_.get_token();
  context->kill = run.kill_.get_token();
  run.outcome_ = context->completion.promise.get_future();
  context->publish(std::move(written));
  services_.actors->spawn<Orchestrator>(std::move(context), held.recorder.take_state(), policy);

  std::erase_if(runs_, [](const Run& earlier) { return earlier.finished(); });
  runs_.push_back(run);
  return run;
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
