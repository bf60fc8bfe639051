#include "runtime/attempt/steps/confinement.hpp"

#include "runtime/attempt/steps/cli_state.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

bool wants_sandbox(const Plan& plan, const TaskSpec& task, bool for_worker) {
  const SandboxSpec& spec = plan.sandbox_of(task);
  if (spec.mode != SandboxSpec::Mode::automatic) return spec.mode == SandboxSpec::Mode::required;
  // Any step may run a worker's code, and so has to be kept from a hold-out.
  return for_worker || !task.prompt.empty() || !plan.holdouts.empty() || spec.offline;
}

bool starts_a_process(const Plan& plan, const TaskSpec& task) {
  const auto& workers = plan.workers_of(task);
  const auto is_callback = [&](const std::string& worker) { return plan.is_callback(worker); };
  return task.prompt.empty() || workers.empty() || !std::ranges::all_of(workers, is_callback) ||
         (task.require_review && !is_callback(plan.reviewer_of(task, 1))) ||
         !std::ranges::all_of(plan.gate_of(task), &Check::is_callback);
}

void show_reports(const StepOrder& order, const RunFolder& folder, Sandbox& sandbox) {
  constexpr std::size_t max_mounts = 500;
  const TaskSpec& task = order.owner_spec();
  if (task.deps.size() > max_mounts) {
    sandbox.allow_reading(folder.outputs());
  } else {
    for (const std::string& dependency : task.deps) sandbox.allow_reading(folder.report(dependency));
    if (order.step.role != Role::executor && path_exists(folder.report(task.id)))
      sandbox.allow_reading(folder.report(task.id));
  }
  if (!order.feedback.empty()) sandbox.allow_reading(folder.feedback(order.spec().id, order.attempt));
}

}  // namespace

bool wants_sandbox(const StepOrder& order) {
  const Plan& plan = *order.plan;
  return wants_sandbox(plan, order.spec(), order.step.role == Role::reviewer) ||
         wants_sandbox(plan, order.owner_spec(), false);
}

Result<Sandbox> confine(const StepOrder& order, const RunFolder& folder, const Site& site,
                        Environment& environment, bool is_setup) {
  const SandboxSpec& spec = is_setup ? order.plan->sandbox : order.plan->sandbox_of(order.owner_spec());
  const bool only_reads = !is_setup && order.abilities().read_only();
  Sandbox sandbox(environment);
  if (is_setup || order.step.role != Role::reviewer) TGRUN_TRY(sandbox.keep_caches_in(site.caches));
  for (const std::string& path : spec.writable) sandbox.allow_writing(path);
  only_reads ? sandbox.allow_reading(site.root) : sandbox.allow_writing(site.root);

  sandbox.hide(folder.store());
  for (const std::string& holdout : order.plan->holdouts) sandbox.hide(holdout);
  hide_logins(environment, sandbox);
  if (!site.checkout.empty()) {
    sandbox.hide(site.checkout);
    for (const Path& checkout : site.all_checkouts) sandbox.hide(checkout);
    for (const WorkerSpec& worker : order.plan->workers) {
      for (const Path script : files_run_by(worker.run)) {
        if (worker.name == order.step.worker && script.is_absolute() && is_within(script, site.checkout))
          sandbox.allow_reading(script);
      }
    }
    sandbox.allow_reading(site.objects);
  } else if (path_exists(site.root / ".git")) {
    sandbox.allow_reading(site.root / ".git");
  }
  show_reports(order, folder, sandbox);
  if (spec.offline) sandbox.cut_network();
  return sandbox;
}

Result<bool> settle_sandbox(const Plan& plan, const std::function<Result<>()>& probe,
                            const std::function<void(const std::string&)>& warn) {
  bool is_wanted = !plan.setup.run.empty() && plan.sandbox.mode != SandboxSpec::Mode::off;
  bool is_required = !plan.holdouts.empty();
  for (const TaskSpec& task : plan.tasks) {
    is_wanted |= wants_sandbox(plan, task, task.require_review) && starts_a_process(plan, task);
    is_required |= plan.sandbox_of(task).mode == SandboxSpec::Mode::required;
  }
  if (!is_wanted) return false;
  const auto works = probe();
  if (works) return true;
  const std::string& cause = works.error().message;
  if (is_required)
    return bad_input(
        (plan.holdouts.empty() ? "the plan requires a sandbox, but " : "a holdout needs the sandbox, but ") +
        cause);
  warn("there is no sandbox, so workers and their gates run with all your rights: " + cause);
  return false;
}

}  // namespace tgrun
