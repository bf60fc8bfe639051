#include <set>

#include <fmt/format.h>

#include "runtime/assist/doctor/doctor.hpp"
#include "runtime/assist/doctor/red_checks.hpp"
#include "runtime/attempt/steps/missing_tools.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/machine/workspace/holdout_check.hpp"
#include "runtime/machine/workspace/run_base.hpp"
#include "runtime/machine/workspace/run_branch.hpp"
#include "runtime/machine/workspace/shared_workspace.hpp"
#include "runtime/machine/workspace/worktrees.hpp"

namespace tgrun {
namespace {

using enum Symptom::State;

/// Before any work a check may well be red. One that cannot run at all would be red after it too.
Symptom diagnose(const Plan& plan, const TaskSpec& task, const Check& check, const StepResult& result,
                 const RedChecks& red) {
  constexpr std::array cannot_run{126, 127};
  const auto base = plan.base_checks();
  const bool is_base = std::ranges::count(base, check) > 0;
  Symptom symptom{fmt::format("{} `{}`", is_base ? "check" : "check of " + task.id, headline(check.run, 60)),
                  ok, describe_end(result)};
  const auto is = [&](Symptom::State state, const std::string& remedy) {
    symptom.state = state;
    symptom.remedy = remedy;
    symptom.output = result.output;
  };
  const auto missing = find_missing_tool(result.exit, result.output, plan, plan.workdir);
  const std::string lack = red.advise_on_private_files(check.run, result.output, is_base);
  if (result.succeeded()) {
    if (check.must_fail_first)
      is(task.deps.empty() ? problem : note, "It must fail first, and passes already.");
  } else if (!result.advice.empty()) {
    is(problem, lack.empty() ? result.advice : result.advice + '\n' + lack);
  } else if (missing) {
    symptom.detail = "cannot start";
    is(problem, missing->remedy);
  } else if (!lack.empty()) {
    is(is_base ? problem : note, lack);
  } else if (is_base) {
    is(problem, "The plan's validation has to be green before any work. Mend it, or pass --allow-red-base.");
  } else if (std::ranges::count(cannot_run, result.exit.code) > 0) {
    is(note, "A program is missing. Unless a task makes it, install it or add it to `setup`.");
  } else if (!check.must_fail_first) {
    is(note, "Red before the work, as it may be. See that this is for the right reason.");
  }
  return symptom;
}

Symptom diagnose_setup(const Plan& plan, const StepResult& result, const RedChecks& red) {
  if (result.succeeded()) return {"setup", ok, "it works in a new slot"};
  std::string remedy = result.advice.empty()
                           ? red.advise_on_private_files(plan.setup.run, result.output, false)
                           : result.advice;
  if (remedy.empty())
    remedy = "It has only the committed files, and writes only its slot and the tools' caches.";
  return {"setup", problem, result.failure, remedy, result.output};
}

/// The same for tasks whose own checks would give the same answers.
std::string own_gate_as_text(const TaskSpec& task) {
  const TaskOptions& own = *task.options;
  std::string text(1, '\0');
  for (const Check& check : own.validation)
    text += fmt::format("{1}{0}{2}{0}{3}", '\0', check.run, check.holdout, check.must_fail_first);
  const bool is_like_any =
      own.env.empty() && own.services.empty() && !own.sandbox && !text.contains("TGRUN_TASK");
  return is_like_any ? text : text + task.id;
}

}  // namespace

Result<RehearsalFiles> open_rehearsal(const Plan& plan, Launcher& launcher, const RunFolder& folder,
                                      const Warn& warn) {
  TGRUN_TRY(write_file(folder.process_lock(), ""));
  if (plan.isolation == Isolation::shared) {
    SlotPool pool = TGRUN_TRY(SlotPool::open(folder.slot_pools(), plan.workdir));
    return RehearsalFiles{std::make_unique<SharedWorkspace>(launcher, folder, plan.workdir, std::move(pool))};
  }
  const Repository repository = TGRUN_TRY(Repository::open(launcher, plan.workdir, folder.scratch()));
  std::string base = TGRUN_TRY(take_base(repository, {})).commit;
  for (const std::string& holdout : plan.holdouts) TGRUN_TRY(check_holdout(repository, base, holdout));
  // New slots, so that the setup really runs.
  auto worktrees = TGRUN_TRY(Worktrees::open(repository, base, folder, folder.scratch() / "slots", {},
                                             std::make_shared<Redactions>(), warn));
  auto private_files = TGRUN_TRY(find_private_files(repository));
  return RehearsalFiles{std::move(worktrees), std::move(base), {repository.root(), std::move(private_files)}};
}

Result<> rehearse(const std::shared_ptr<const Plan>& plan, const std::string& commit, RedChecks red,
                  const RunGate& run_gate, const std::function<void(Symptom)>& tell) {
  Dispatch dispatch{.plan = plan, .attempt = 1, .role = Role::gate, .commit = commit};
  if (!plan->setup.run.empty()) {
    StepResult setup;
    TGRUN_TRY(
        run_gate({dispatch, {{Check{.run = "true"}}}}, [&](const Check& /*check*/, const StepResult& result) {
          setup = result;
          return true;
        }));
    tell(red.shorten(diagnose_setup(*plan, setup, red)));
    if (!setup.succeeded()) return {};
  }

  std::set<std::string> seen;
  for (const TaskIndex task : plan->tasks.indices()) {
    const TaskSpec& spec = plan->tasks[task];
    if (spec.is_fan_out()) continue;  // Its checks mean nothing without an item.
    dispatch.task = task;
    GateOrder order{dispatch};
    // A task's own checks run together, since each may build for the next.
    const bool is_new = seen.insert(own_gate_as_text(spec)).second;
    for (const Check& check : plan->gate_of(spec)) {
      const bool is_plans = std::ranges::count(plan->validation, check) > 0;
      if (is_plans ? seen.insert(check.run).second : is_new) order.checks.push_back({check});
    }
    // With no check to run, it is still worth knowing that its services start.
    if (order.checks.empty() && is_new && !plan->services_of(spec).empty())
      order.checks.push_back({{.run = "true"}});
    const auto ran = run_gate(std::move(order), [&](const Check& check, const StepResult& result) {
      tell(red.shorten(diagnose(*plan, spec, check, result, red)));
      return true;
    });
    if (ran) continue;
    if (ran.error().kind == Error::Kind::cannot_go_on) return ran;
    // It was lost, as to a service. The lines after the first are that one's log.
    std::string_view log = ran.error().message;
    const std::string cause(take_until(log, '\n'));
    if (seen.insert(cause).second) tell({"checks of " + spec.id, problem, cause, {}, std::string(log)});
  }
  return {};
}

}  // namespace tgrun
