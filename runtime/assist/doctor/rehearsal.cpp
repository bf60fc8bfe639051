#include "runtime/assist/doctor/rehearsal.hpp"

#include <set>

#include <fmt/format.h>

#include "runtime/attempt/steps/confinement.hpp"
#include "runtime/attempt/steps/step_environment.hpp"
#include "runtime/attempt/steps/verification.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/machine/workspace/holdout_check.hpp"
#include "runtime/machine/workspace/run_branch.hpp"
#include "runtime/machine/workspace/shared_workspace.hpp"
#include "runtime/machine/workspace/worktrees.hpp"

namespace tgrun {
namespace {

using enum Symptom::State;

/// The workspace, and the commit that the checks run on.
Result<std::string> open(const Plan& plan, StepSetting& setting) {
  const RunFolder& folder = setting.folder;
  if (!plan.uses_worktrees()) {
    setting.workspace =
        std::make_unique<SharedWorkspace>(*setting.launcher, folder, plan.workdir,
                                          TGRUN_TRY(SlotPool::open(folder.slot_pools(), plan.workdir)));
    return "";
  }
  const Repository repository =
      TGRUN_TRY(Repository::open(*setting.launcher, plan.workdir, folder.scratch()));
  std::string base = TGRUN_TRY(take_base(repository, {})).commit;
  for (const std::string& holdout : plan.holdouts) TGRUN_TRY(check_holdout(repository, base, holdout));
  // New slots, so that the setup really runs.
  setting.workspace = TGRUN_TRY(Worktrees::open(repository, folder, folder.scratch() / "slots", {}));
  return base;
}

/// Before any work a check may well be red. One that cannot run at all would be red after it too.
Symptom judge(const Plan& plan, const TaskSpec& task, const Check& check, const StepResult& result) {
  constexpr std::array cannot_run{126, 127};
  const auto base = plan.base_checks();
  const bool is_base = std::ranges::count(base, check) > 0;
  Symptom symptom{fmt::format("{} `{}`", is_base ? "check" : "check of " + task.id, headline(check.run, 60)),
                  ok, describe_end(result)};
  const auto is = [&](Symptom::State state, const char* remedy) {
    symptom.state = state;
    symptom.remedy = remedy;
    symptom.output = result.output;
  };
  if (result.succeeded()) {
    if (check.must_fail_first)
      is(task.deps.empty() ? problem : note, "It must fail first, and passes already.");
  } else if (result.output.contains("Read-only file system")) {
    is(problem, "It writes outside its folder. Name that path under the sandbox's `writable`.");
  } else if (is_base) {
    is(problem, "The plan's validation has to be green before any work. Mend it, or pass --allow-red-base.");
  } else if (std::ranges::count(cannot_run, result.exit.code) > 0) {
    is(note, "A program is missing. Unless a task makes it, install it or add it to `setup`.");
  } else if (!check.must_fail_first) {
    is(note, "Red before the work, as it may be. See that this is for the right reason.");
  }
  return symptom;
}

}  // namespace

Result<> rehearse(const std::shared_ptr<const Plan>& plan, Launcher& launcher, const RunFolder& folder,
                  const std::function<void(Symptom)>& tell) {
  TGRUN_TRY(make_private_folder(folder.scratch()));
  TGRUN_TRY(write_file(folder.process_lock(), ""));
  const bool has_sandbox = TGRUN_TRY(settle_sandbox(
      *plan, [&] { return Sandbox::probe(launcher, folder.scratch() / "probe"); },
      [](const std::string&) {}));
  StepSetting setting{folder, nullptr, &launcher, plan->secrets,
                      std::make_shared<Precautions>(has_sandbox, secret_values(*plan))};
  const std::string base = TGRUN_TRY(open(*plan, setting));

  std::uint64_t dispatch = 0;
  const auto run = [&](TaskIndex task, const Check& check, bool is_first) {
    return run_check(
        {.plan = plan,
         .task = task,
         .attempt = 1,
         .step = {.role = Role::gate, .dispatch = DispatchId{++dispatch}, .commit = base},
         .timeout = check.timeout.value_or(plan->tasks[task].timeout.value_or(default_step_timeout)),
         .check = check,
         .is_first_check = is_first,
         .is_last_check = false},
        setting);
  };
  if (!plan->setup.run.empty()) {
    const StepResult result = TGRUN_TRY(run({}, {.run = "true"}, true));
    tell(result.succeeded()
             ? Symptom{"setup", ok, "it works in a new slot"}
             : Symptom{"setup", problem, result.failure,
                       "It has only the committed files, and writes only its slot and the tools' caches.",
                       result.output});
    setting.workspace->abandon({.plan = plan});
    if (!result.succeeded()) return {};
  }
  std::set<std::string> seen;
  for (const TaskIndex task : plan->tasks.indices()) {
    bool is_first = true;
    for (const Check& check : plan->gate_of(plan->tasks[task])) {
      const bool is_plans = std::ranges::count(plan->validation, check) > 0;
      if (is_plans && !seen.insert(check.run).second) continue;
      tell(judge(*plan, plan->tasks[task], check,
                 TGRUN_TRY(run(task, check, std::exchange(is_first, false)))));
    }
    setting.workspace->abandon({.plan = plan, .task = task});
  }
  return {};
}

}  // namespace tgrun
