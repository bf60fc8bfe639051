#include "actors/engine/vetting.hpp"

#include <spdlog/logger.h>

#include "runtime/attempt/steps/preflight.hpp"
#include "runtime/attempt/steps/sandbox_need.hpp"
#include "runtime/base/text/suggestion.hpp"
#include "runtime/core/plan/filling.hpp"
#include "runtime/core/plan/plan_check.hpp"
#include "runtime/machine/loader/embedded.hpp"

namespace tgrun {
namespace {

Result<> check_names(const Plan& plan, const std::vector<std::string>& names) {
  const auto ids = plan.tasks | std::views::transform(&TaskSpec::id);
  for (const std::string& name : names) {
    // The run may have taken it from a report.
    const auto may_be_item = [&](const TaskSpec& task) {
      return !task.list_source().empty() && name.starts_with(task.id + '.');
    };
    if (std::ranges::find(ids, name) != ids.end() || std::ranges::any_of(plan.tasks, may_be_item)) continue;
    return bad_input(fmt::format("the plan has no task \"{}\".{}", name, did_you_mean(name, ids)));
  }
  return {};
}

std::shared_ptr<const Plan> checks_alone(const Plan& plan, std::string_view id) {
  auto part = std::make_shared<Plan>(plan);
  std::erase_if(part->tasks, [&](const TaskSpec& task) { return task.id != id; });
  for (TaskSpec& task : part->tasks) {
    task.prompt.clear();
    task.options.edit().tools.clear();
  }
  return part;
}

}  // namespace

Result<> check_request(const RunRequest& request, const EngineCore& engine) {
  const Plan& plan = *request.plan;
  TGRUN_TRY(check_plan(plan));
  if (std::string lack = describe_missing_inputs(plan); !lack.empty()) return bad_input(std::move(lack));
  if (engine.options.max_workers == 0) return bad_input("a run needs at least one worker");
  TGRUN_TRY(check_budget(request.budget_usd));
  if (!plan.uses_worktrees() && !(request.base + request.from).empty())
    return bad_input("--base and --from need worktree isolation");
  if (request.rebase && !plan.uses_worktrees())
    return bad_input("in shared isolation the work is in the folder itself, so there is no branch to rebase");
  if (request.rebase && request.keeps_guards) return bad_input("only a person can rebase a run");
  if (request.resume) return {};  // The run may have tasks that were added to it.
  TGRUN_TRY(check_names(plan, request.only));
  return check_names(plan, request.retry);
}

Result<bool> vet(const std::shared_ptr<const Plan>& plan, bool has_budget, const EngineCore& engine,
                 std::string_view submitted) {
  TGRUN_TRY(check_callbacks(*plan, engine.options.callbacks));
  TGRUN_TRY(preflight(submitted.empty() ? plan : checks_alone(*plan, submitted)));
  TGRUN_TRY(check_prices(*plan, has_budget));
  const auto probe = [&]() -> Result<> {
    TGRUN_TRY(make_private_folder(engine.store.runs()));
    return engine.services.probe_sandbox(engine.store.runs() / (".probe-" + engine.services.new_run_id()));
  };
  return settle_sandbox(*plan, probe);
}

std::shared_ptr<const Plan> as_part_of(const Plan& plan, const Plan& addition) {
  auto part = std::make_shared<Plan>(plan);
  part->tasks.clear();
  part->extend(addition);
  std::ranges::copy(addition.secrets.values, std::back_inserter(part->secrets.values));
  return part;
}

}  // namespace tgrun
