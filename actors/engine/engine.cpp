#include "actors/engine/engine.hpp"

#include <fmt/format.h>

#include "actors/engine/held_run.hpp"
#include "actors/engine/run_repository.hpp"
#include "actors/engine/vetting.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/budget.hpp"
#include "runtime/core/state/rollback.hpp"
#include "runtime/core/state/steer.hpp"
#include "runtime/machine/control/control_socket.hpp"
#include "runtime/machine/loader/addition.hpp"
#include "runtime/machine/loader/embedded.hpp"
#include "runtime/machine/loader/plan_loader.hpp"
#include "runtime/machine/process/descriptor_limit.hpp"
#include "runtime/machine/store/log_file.hpp"
#include "runtime/machine/store/retention.hpp"
#include "runtime/machine/workspace/merged_work.hpp"
#include "runtime/machine/workspace/shadow_git.hpp"

namespace tgrun {
namespace {

using SharedPlan = Result<std::shared_ptr<const Plan>>;

Result<LoadOptions> load_options(const EngineCore& engine, const std::vector<Variable>& inputs = {}) {
  std::error_code error;
  LoadOptions options{
      .directory = std::filesystem::current_path(error), .config = engine.roster, .inputs = inputs};
  if (error) return cannot_go_on("there is no current directory: " + error.message());
  return options;
}

SharedPlan take_plan(LoadedPlan loaded, const EngineCore& engine) {
  const std::string text(trim(loaded.diagnostics.text()));
  if (!loaded.plan) return bad_input(text);
  if (!text.empty()) engine.options.logger->warn("{}", text);
  return std::make_shared<Plan>(std::move(*loaded.plan));
}

/// The log takes only valid text, and a commit only by its id.
Result<> make_ready(Steering& steering, const RunId& run, const EngineCore& engine) {
  if (!steering.commit.empty()) {
    const RunRepository opened = TGRUN_TRY(RunRepository::open(run, engine));
    steering.commit =
        TGRUN_TRY(resolve_supplied(opened.repository, steering.commit, opened.state.branch.tip()));
  }
  if (steering.verb == Steering::Verb::drop) {
    if (const auto opened = RunRepository::open(run, engine))
      TGRUN_TRY(check_can_drop(opened->repository, opened->state, steering.task));
  }
  return make_storable(steering);
}

}  // namespace

Result<std::unique_ptr<Engine>> Engine::create(EngineOptions options) {
  if (!options.config_file.empty() && !path_exists(options.config_file))
    return bad_input("there is no file " + options.config_file.native());
  if (options.max_workers == 0) return bad_input("an engine needs at least one worker");
  if (descriptor_limit() < min_descriptor_limit) {
    return cannot_go_on(
        fmt::format("at most {} files may be open at once, and tgrun needs {}. Raise the limit, as with "
                    "`ulimit -n 1024`.",
                    descriptor_limit(), min_descriptor_limit));
  }
  Roster roster = TGRUN_TRY(load_config(options.config_file));
  TGRUN_TRY(register_callbacks(options.callbacks, roster));
  Services services = TGRUN_TRY(Services::of_this_machine(options.actor_system));
  auto engine = std::make_unique<Engine>(std::move(options), std::move(services));
  engine->core_->roster = std::move(roster);
  return engine;
}

Engine::Engine(EngineOptions options, Services services)
    : core_(std::make_unique<EngineCore>(std::move(options), std::move(services))) {}

Engine::~Engine() {
  core_->is_closing = true;
  // A start that was under way may add one more.
  for (std::unique_lock lock(core_->mutex); !core_->runs.empty(); lock.lock()) {
    const auto runs = std::exchange(core_->runs, {});
    lock.unlock();
    for (const auto& run : runs) run->cancel.request_stop();
    for (const auto& run : runs) run->delivered.wait();
  }
}

SharedPlan Engine::make_plan(const PlanOutline& outline) const {
  return take_plan(TGRUN_TRY(tgrun::make_plan(outline, TGRUN_TRY(load_options(*core_)))), *core_);
}

SharedPlan Engine::parse_plan(std::string_view yaml_or_json, const std::vector<Variable>& inputs) const {
  return take_plan(tgrun::parse_plan(yaml_or_json, "plan", TGRUN_TRY(load_options(*core_, inputs))), *core_);
}

SharedPlan Engine::load_plan(const Path& file, const std::vector<Variable>& inputs) const {
  return take_plan(TGRUN_TRY(tgrun::load_plan(file, TGRUN_TRY(load_options(*core_, inputs)))), *core_);
}

SharedPlan Engine::parse_addition(std::string_view yaml_or_json, const Plan& plan) const {
  return take_plan(tgrun::parse_addition(yaml_or_json, "addition", plan, core_->roster), *core_);
}

std::vector<RunId> Engine::runs() const {
  std::vector<RunId> ids;
  for (const RunEntry& entry : core_->store.list()) ids.push_back(entry.folder.id());
  return ids;
}

Result<RunReport> Engine::report(const RunId& run) const {
  const RunFolder folder = TGRUN_TRY(core_->store.find(run));
  return RunReport(std::make_shared<RunState>(TGRUN_TRY(read_run(folder))), folder.root(),
                   core_->options.store);
}

std::optional<int> Engine::process_of(const RunId& run) const {
  const auto folder = core_->store.find(run);
  return folder ? engine_of(*folder) : std::nullopt;
}

Result<bool> Engine::steer_if_live(const RunId& run, Steering steering) {
  TGRUN_TRY(make_ready(steering, run, *core_));
  return steer_live_run(TGRUN_TRY(core_->store.find(run)), steering);
}

Result<bool> Engine::steer(const RunId& run, Steering steering) {
  TGRUN_TRY(make_ready(steering, run, *core_));
  const RunFolder folder = TGRUN_TRY(core_->store.find(run));
  if (TGRUN_TRY(steer_live_run(folder, steering))) return true;
  auto held = hold_run(folder, core_->services);
  // An engine may have taken the run up meanwhile.
  if (!held)
    return TGRUN_TRY(steer_live_run(folder, steering)) ? Result<bool>(true) : std::unexpected(held.error());

  const RunState& state = held->recorder.state();
  TGRUN_TRY(record_interruption(held->recorder));
  TGRUN_TRY(check_steering(state, steering));
  if (steering.verb == Steering::Verb::add)
    TGRUN_TRY(vet(as_part_of(*state.plan, *steering.addition), has_strict_budget(state), *core_));
  TGRUN_TRY(record_steering(held->recorder, steering, false));
  TGRUN_TRY(commit(*held));
  return false;
}

Result<Restored> Engine::restore(const RunId& run, const RestoreTarget& target) {
  HeldRun held = TGRUN_TRY(hold_run(TGRUN_TRY(core_->store.find(run)), core_->services));
  TGRUN_TRY(record_interruption(held.recorder));
  Rollback rollback = TGRUN_TRY(plan_rollback(held.recorder.state(), target));
  ShadowGit shadow(*core_->services.launcher, held.folder, held.recorder.state().origin.workdir, {});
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

Pruned Engine::prune(Timestamp cutoff) {
  return tgrun::prune(core_->store, cutoff, Spare::nothing, *core_->services.launcher);
}

Result<RunReport> replay(const Path& log, const Subscriber& subscriber, std::uint64_t until_seq) {
  std::error_code error;
  const Path file = is_directory(log, error) ? RunFolder(log).events() : log;
  Replay folded;
  TGRUN_TRY(folded.read_on(file, subscriber, until_seq));
  if (folded.state.seq < until_seq)
    folded.state.status = true_status(folded.state, RunLock::is_held(RunFolder(file.parent_path())));
  return RunReport(std::make_shared<RunState>(std::move(folded.state)), file.parent_path());
}

}  // namespace tgrun
