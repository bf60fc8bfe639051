#include "actors/engine/held_run.hpp"

#include <spdlog/logger.h>

#include "actors/engine/run_repository.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/plan_edit.hpp"
#include "runtime/machine/loader/addition.hpp"
#include "runtime/machine/store/log_file.hpp"
#include "runtime/machine/store/snapshot.hpp"

namespace tgrun {
namespace {

// A killed engine, and then its keepers, need a moment to be gone.
constexpr Duration engine_timeout = std::chrono::milliseconds(500);
constexpr Duration process_timeout = std::chrono::seconds(10);

/// An input that the plan has gained since is no other value while it has its default.
bool has_values(const Plan& plan, const std::vector<Variable>& values) {
  return std::ranges::all_of(plan.inputs, [&](const Input& input) {
    const Variable* known = find_named(values, input.name);
    return input.value == (known == nullptr ? input.default_value : known->value);
  });
}

bool is_of_plan_file(const RunRequest& request, const RunEntry& entry) {
  return entry.origin.plan_file == request.plan_file && entry.origin.workdir == request.plan->workdir;
}

bool is_run_of(const RunEntry& entry, const RunRequest& request) {
  return is_of_plan_file(request, entry) && has_values(*request.plan, entry.inputs);
}

/// Whether the plan keeps some of the run's tasks, and changes its goal or any task. With the same tasks,
/// whoever runs it wants them done again.
bool is_correction(const RunState& done, const std::shared_ptr<const Plan>& edited) {
  const auto plan = with_added_tasks(edited, *done.plan);
  const auto edit = plan ? PlanEdit::between(done, **plan) : std::unexpected(plan.error());
  if (!edit) return false;
  const auto kept = std::ranges::count_if(
      edited->tasks, [&](const TaskSpec& task) { return done.graph.find(task.id).has_value(); });
  const auto is_new = [&](const TaskSpec& task) {
    const auto known = done.graph.find(task.id);
    return !known || done.spec(*known).options->for_each != task.options->for_each;
  };
  return kept > 0 && (edited->goal != done.plan->goal || (*plan)->tasks.size() != done.tasks.size() ||
                      std::ranges::any_of((*plan)->tasks, is_new) ||
                      std::ranges::any_of(edit->effects, [](PlanEdit::Effect effect) {
                        return effect != PlanEdit::Effect::none;
                      }));
}

Result<HeldRun> open_run(const RunFolder& folder, const Services& services) {
  RunLock lock = TGRUN_TRY(RunLock::take(folder, engine_timeout));
  auto log = services.open_log(folder);
  auto state = log->recover();
  if (!state)
    return cannot_go_on(state.error().message + "\nThe log is left as it is; --fresh starts a new run.");
  return HeldRun{folder, std::move(lock), std::move(log), Recorder(std::move(*state), services.clock)};
}

/// A plan's latest run is the one that goes on, so a new one has to be that even if the clock was set back.
Timestamp time_for_new_run(const RunRequest& request, const Store& store, Timestamp now) {
  if (request.plan_file.empty()) return now;
  for (const RunEntry& entry : store.list()) {
    if (is_run_of(entry, request)) return std::max(now, entry.created + Duration(1));
  }
  return now;
}

Result<HeldRun> create_run(const RunRequest& request, const Store& store, const Services& services,
                           std::vector<Event>& written) {
  const Origin origin{request.plan_file, request.directory, request.plan->workdir};
  for (const std::string& path : {origin.plan_file, origin.directory, origin.workdir}) {
    if (!is_utf8(path)) return bad_input("the path " + path + " is not UTF-8, so a run cannot record it");
  }
  const Timestamp created = time_for_new_run(request, store, services.clock());
  HeldRun run = TGRUN_TRY(open_run(TGRUN_TRY(store.create(services.new_run_id())), services));
  run.recorder = Recorder({}, [created] { return created; });
  TGRUN_TRY(run.recorder.record(
      Event{RunCreated{.run = run.folder.id(), .origin = origin, .inputs = request.plan->input_values()}}));
  written = run.recorder.take_unwritten();
  run.recorder = Recorder(run.recorder.take_state(), services.clock);
  TGRUN_TRY(run.log->append(written));
  return run;
}

/// All that a plan which only reads gives is about its base, so from another branch it would mislead.
Result<> check_branch_of_readers(const RunState& run, const RunRequest& request, const EngineCore& engine) {
  const BaseSet& base = run.branch.base;
  const auto has_prompt = [](const TaskSpec& task) { return !task.prompt.empty(); };
  const auto may_write = [&](const TaskSpec& task) {
    return has_prompt(task) && !run.plan->role_of(task).can.read_only();
  };
  if (!run.work_has_started || base.branch.empty() || base.is_named || !request.base.empty() ||
      std::ranges::none_of(run.plan->tasks, has_prompt) || std::ranges::any_of(run.plan->tasks, may_write))
    return {};
  const auto opened = TGRUN_TRY(RunRepository::open(run.id, engine));
  const Repository& repository = opened.repository;
  if (trim(TGRUN_TRY(repository.user().ask({"symbolic-ref", "--quiet", "HEAD"})).text) == base.branch ||
      TGRUN_TRY(repository.resolve("HEAD")) == base.head)
    return {};
  std::string_view name = base.branch;
  consume(name, "refs/heads/");
  return bad_input(fmt::format(
      "run {0} of this plan reads the branch {1}, which you have left. To read your files as they "
      "are, add --fresh. To go on with {1}: tgrun resume --run {0}",
      run.id, name));
}

/// A new run starts from the user's files, and so may pay again for what the one before it has done.
void warn_of_untaken_work(const RunRequest& request, const EngineCore& engine) {
  if (request.fresh || request.plan_file.empty() || !request.plan->uses_worktrees()) return;
  const auto runs = engine.store.list();
  const auto latest = std::ranges::find_if(runs, std::bind_front(is_of_plan_file, std::cref(request)));
  if (latest == runs.end()) return;
  const auto earlier = RunRepository::open(latest->folder.id(), engine);
  if (!earlier || earlier->state.status == RunStatus::running || earlier->is_work_taken().value_or(true))
    return;
  engine.options.logger->warn(
      "this is a new run, which does not build on the work of run {0}. To take that first: tgrun apply --run "
      "{0}",
      earlier->state.id);
}

Result<HeldRun> choose_run(const RunRequest& request, const EngineCore& engine, std::vector<Event>& written) {
  // Held until a new run's first line is written, so that two engines started together find each other.
  const Descriptor catalog = TGRUN_TRY(engine.store.lock_catalog());
  if (const auto latest = latest_run_of(request, engine)) {
    HeldRun run = TGRUN_TRY(open_run(*latest, engine.services));
    if (goes_on(run.recorder.state(), request, engine)) {
      TGRUN_TRY(check_branch_of_readers(run.recorder.state(), request, engine));
      return run;
    }
  }
  warn_of_untaken_work(request, engine);
  return create_run(request, engine.store, engine.services, written);
}

}  // namespace

std::optional<RunFolder> latest_run_of(const RunRequest& request, const EngineCore& engine) {
  if (request.fresh || request.plan_file.empty()) return std::nullopt;
  for (const RunEntry& entry : engine.store.list()) {
    if (is_run_of(entry, request)) return entry.folder;
    if (entry.damage) engine.options.logger->warn("passing over a run: {}", entry.damage->message);
  }
  return std::nullopt;
}

Forecast forecast_for(const RunRequest& request, const RunId& run, const EngineCore& engine) {
  int tries_left = 3;  // Each costs a replay.
  if (request.plan_file.empty()) return {};
  Forecast fullest;
  for (const RunEntry& entry : engine.store.list()) {
    if (!is_run_of(entry, request) || entry.folder.id() == run) continue;
    if (const auto earlier = replay_log(entry.folder.events())) {
      if (Forecast forecast(earlier->state); forecast.timed() > fullest.timed())
        fullest = std::move(forecast);
      if (fullest.timed() >= earlier->state.tasks.size()) break;
    }
    if (--tries_left == 0) break;
  }
  return fullest;
}

bool goes_on(const RunState& latest, const RunRequest& request, const EngineCore& engine) {
  if (latest.seq > 1 && !has_values(*request.plan, latest.plan->input_values())) return false;
  // A run that was killed just before it could say "done" has yet to report its end.
  if (!latest.all_done() || latest.status != RunStatus::done) return true;
  if (!latest.has_branch() || !request.plan->uses_worktrees() || !request.base.empty()) return false;
  if (!is_correction(latest, request.plan)) return false;
  const auto opened = RunRepository::open(latest.id, engine);
  return opened && !opened->is_work_taken().value_or(true);
}

Result<std::vector<Event>> commit(HeldRun& run) {
  auto events = run.recorder.take_unwritten();
  TGRUN_TRY(run.log->append(events));
  TGRUN_TRY(run.log->sync());
  std::ignore = write_snapshot(run.folder, run.recorder.state());
  return events;
}

Result<HeldRun> hold_run(const RunFolder& folder, const Services& services) {
  HeldRun run = TGRUN_TRY(open_run(folder, services));
  TGRUN_TRY(await_no_processes(folder, process_timeout));
  return run;
}

Result<HeldRun> hold_run_for(const RunRequest& request, const EngineCore& engine,
                             std::vector<Event>& written) {
  if (request.resume) return hold_run(TGRUN_TRY(engine.store.find(*request.resume)), engine.services);
  HeldRun run = TGRUN_TRY(choose_run(request, engine, written));
  TGRUN_TRY(await_no_processes(run.folder, process_timeout));
  return run;
}

}  // namespace tgrun
