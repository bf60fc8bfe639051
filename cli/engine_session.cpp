#include "cli/engine_session.hpp"

#include <fmt/format.h>

#include "cli/applying.hpp"
#include "cli/dashboard/server.hpp"
#include "cli/detachment.hpp"
#include "cli/interrupts.hpp"
#include "cli/landed_work.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/dry_run.hpp"
#include "cli/terminal/live_panel.hpp"
#include "cli/terminal/progress.hpp"
#include "cli/terminal/summary.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/verified.hpp"
#include "runtime/machine/process/descriptor_limit.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/store/event_encoder.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {

namespace {

/// Why `--apply` leaves a done run's work on its branch; empty if it does not.
std::string reason_to_hold_back(const RunState& state) {
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.graph.status(task) == TaskStatus::done && !doubt_on(state, task).empty())
      return fmt::format("{} passes only on its own yardstick. Look at its work first", state.graph.id(task));
  }
  const bool has_skipped_work = std::ranges::any_of(state.branch.landings, [&](const Landing& landing) {
    const auto task = state.graph.find(landing.task);
    return task && state.is_set_aside(*task);
  });
  return has_skipped_work ? "the branch holds earlier work of a task that you have since skipped" : "";
}

}  // namespace

Arguments EngineSession::arguments() {
  return {
      {"-j,--jobs", &jobs_, "How many tasks may run at once (default: $TGRUN_MAX_WORKERS, or 4)", "N"},
      {"--only", &only_, "Run just this task and its dependencies; may be repeated", "TASK"},
      {"--on", &on_, "Where steps run: local, or slurm. A resume keeps it.", "VENUE"},
      {"--budget", &budget_,
       "Stop the run at this many dollars, or none (default: the plan's budget_usd, or 50)", "USD"},
      {"--fail-fast", &fail_fast_, "Stop all tasks when one fails"},
      {"--allow-red-base", &allow_red_base_,
       "Start even if the plan's validation is red, or a check cannot start"},
      {"--apply", &apply_, "When all is done, bring the work into your checkout"},
      {"--detach", &detach_, "Go on in the background once the run has started, and print its id"},
      {"--stop-with", &stop_with_, "Cancel the run when this process ends", "PID"},
      {"--dash", &dash_, "Serve the dashboard while the run lasts, and print its address"},
      {"-q,--quiet", &quiet_, "Print only failures"},
      {"--json", &json_, "Print the events on standard output, a JSON object a line"},
      {"--log-level", &log_level_, "The engine's own log: trace, debug, info, warn, error or off", "LEVEL"},
      {"--log-file", &log_file_, "Append the engine's own log to this file", "FILE"}};
}

Result<EngineOptions> EngineSession::engine_options() const {
  const auto jobs = jobs_.empty()
                        ? read_count("TGRUN_MAX_WORKERS", own_variable("TGRUN_MAX_WORKERS").value_or(""))
                        : read_count("-j", jobs_);
  if (!jobs) return std::unexpected(jobs.error());
  const auto logger = TGRUN_TRY(make_engine_log(log_level_, log_file_));
  raise_descriptor_limit();
  return EngineOptions{TGRUN_TRY(Store::of_user()), jobs->value_or(default_max_workers), logger};
}

Result<> EngineSession::check_nothing_is_set(const Staffing& picked) const {
  if ((jobs_ + budget_ + on_ + log_level_ + log_file_).empty() && only_.empty() && !fail_fast_ &&
      !allow_red_base_ && !apply_ && !dash_ && picked == Staffing())
    return {};
  return bad_input(
      "the run is live, and keeps the options that it was started with. To change them, `tgrun cancel` it "
      "first.");
}

bool EngineSession::shows_panel() const {
  return !quiet_ && !detach_ && has_screen();
}

Subscriber EngineSession::subscriber() const {
  if (detach_ || (quiet_ && !json_)) return {};
  return [quiet = quiet_, json = json_, lines = ProgressLines(!shows_panel())](const Event& event) mutable {
    if (json) {
      std::string line;
      encode_event(event, line);
      print_data(line);
    }
    if (!quiet) print_progress(lines(event));
  };
}

Result<RunReport> EngineSession::foresee(const RunRequest& request) const {
  return TGRUN_TRY(Engine::create(TGRUN_TRY(engine_options())))->foresee(request);
}

Result<int> EngineSession::dry_run(RunRequest request) const {
  request.only = only_;
  request.budget_usd = TGRUN_TRY(budget_usd());
  const RunReport foreseen = TGRUN_TRY(foresee(request));
  const Prompts prompts = TGRUN_TRY(open_engine())->next_prompts(foreseen);
  json_ ? print_dry_run_json(foreseen.state(), prompts)
        : print_result(dry_run_view(foreseen.state(), prompts));
  return exit_status::ok;
}

Result<> EngineSession::check() const {
  TGRUN_TRY(read_count("-j", jobs_));
  if (!on_.empty() && !from_name<Venue>(to_lower(on_)))
    return bad_input(fmt::format("--on must be local or slurm, not \"{}\"", on_));
  TGRUN_TRY(budget_usd());
  if (!detach_ || !apply_) return {};
  return bad_input(
      "--apply would change your files at a moment that you do not expect. Use `tgrun wait && tgrun apply`.");
}

Result<int> EngineSession::drive(RunRequest request,
                                 const std::function<Result<>(const ChosenRun&)>& at_end) const {
  request.only = only_;
  request.fail_fast = fail_fast_;
  request.on = from_name<Venue>(to_lower(on_));
  request.budget_usd = TGRUN_TRY(budget_usd());
  request.allow_red_base = allow_red_base_;
  request.subscriber = subscriber();
  TGRUN_TRY(check());

  std::optional<Detachment> detachment;
  if (detach_) {
    auto half = TGRUN_TRY(Detachment::fork());
    if (const int* status = std::get_if<int>(&half)) return *status;
    detachment = std::get<Detachment>(std::move(half));
  }

  Interrupts interrupts;
  const auto owner = TGRUN_TRY(read_count("--stop-with", stop_with_));
  const EngineOptions options = TGRUN_TRY(engine_options());
  const auto dashboard =
      dash_ ? TGRUN_TRY(DashboardServer::start(Store(options.store), {}, Access::act)) : nullptr;
  const auto engine = TGRUN_TRY(Engine::create(options));
  const Run run = TGRUN_TRY(engine->start(request));
  interrupts.forward_to(run);
  const std::jthread owner_watch = owner ? cancel_with(*owner, run) : std::jthread();
  announce(run, dashboard ? dashboard->url() + "#run=" + run.id() : "");
  // Nobody would know of a run whose id was not heard, so it is cancelled with its engine.
  if (detachment) TGRUN_TRY(check_output());
  if (detachment) detachment->detach(RunFolder(run.folder()).engine_output());

  std::jthread panel = shows_panel() ? keep_live_panel(RunFolder(run.folder())) : std::jthread();
  const RunOutcome outcome = run.wait();
  panel = {};
  auto status = report(run, outcome);
  if (at_end && outcome) TGRUN_TRY(at_end({RunFolder(run.folder()), outcome->state()}));
  if (dashboard) dashboard->let_pages_catch_up();
  return status;
}

void EngineSession::announce(const Run& run, const std::string& dashboard) const {
  if (!dashboard.empty()) print_note(fmt::format("The dashboard is at {}\n", dashboard));
  if (!detach_) return;
  const std::string started = json_object([&](JsonWriter& json) {
    json.field("run", run.id());
    json.field("dashboard", or_null(dashboard));
  });
  print_data((json_ ? started : run.id()) + '\n');
  if (quiet_) return;
  // Nobody will see its events.
  if (const auto state = read_run(RunFolder(run.folder()))) {
    if (state->has_branch()) print_note(describe_base(state->branch.base));
    print_note(describe_bound(state->default_budget_usd, state->unpriced));
  }
  print_note(
      fmt::format("It goes on in the background. To watch it: {}\n", command_for("wait", {}, run.id())));
}

Result<int> EngineSession::report(const Run& run, const RunOutcome& outcome) const {
  if (!outcome) {
    return cannot_go_on(fmt::format("{}\nThe run has stopped, and what it logged is kept. To go on: {}",
                                    outcome.error().message, command_for("resume", {}, run.id())));
  }
  const RunState& state = outcome->state();
  excuse_lost_reader();  // The status is the run's, even if nobody read its events to the end.
  const bool wants_apply = apply_ && !outcome->branch().empty() && state.status == RunStatus::done;
  const std::string reason = wants_apply ? reason_to_hold_back(state) : "";
  const bool applies = wants_apply && reason.empty();
  if (!quiet_ || state.status != RunStatus::done)
    print_note(applies ? run_outcome(state) : run_summary(state));
  if (wants_apply && !applies) {
    print_note(fmt::format("Nothing is applied: {}.\n", reason));
    return exit_status::not_done;
  }
  if (applies) return apply_run(state, {}, {}, false);
  return exit_status_of(state);
}

}  // namespace tgrun::cli
