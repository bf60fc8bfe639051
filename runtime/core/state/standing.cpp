#include "runtime/core/state/standing.hpp"

#include "runtime/core/state/batch.hpp"
#include "runtime/core/state/check_groups.hpp"
#include "runtime/core/state/first_rules.hpp"
#include "runtime/core/state/probes.hpp"

namespace tgrun {
namespace {

/// Nothing once all of `checks` are green.
std::optional<Standing> at_gate(const Attempt& attempt, const std::string& commit,
                                const std::vector<OwnedCheck>& checks) {
  const auto ran = attempt.gate();
  if (!ran.empty() && !ran.back()->went_well()) return Standing{.refuted_by = ran.back()};
  if (ran.size() < checks.size()) return Standing{Role::gate, commit, checks, ran.size()};
  return std::nullopt;
}

/// Then there is nobody to show a diff to, and the files are the embedding program's own business.
bool is_in_process(const Plan& plan, const TaskSpec& task, std::uint32_t turn) {
  return !task.prompt.empty() && plan.is_callback(plan.worker_of(task, turn)) &&
         (!task.require_review || plan.is_callback(plan.reviewers_of(task, turn).front()));
}

std::optional<Standing> before_work(const RunState& state, TaskIndex task) {
  const Plan& plan = *state.plan;
  const TaskSpec& spec = state.spec(task);
  const TaskState& progress = state.tasks[task];
  const Attempt& attempt = progress.attempts.back();
  if (!state.base_is_cleared()) {
    return Standing{Role::base_check, state.branch.base.commit, owned_by({}, plan.base_checks()),
                    state.branch.base_checks_passed};
  }
  if (spec.is_fan_out()) return std::nullopt;
  // A reviewed command gets a checkpoint too: its reviewer is shown the changes since. For work that was
  // submitted it is too late.
  const bool may_write = (!spec.prompt.empty() || spec.require_review) &&
                         !plan.role_of(spec).can.read_only() && !is_in_process(plan, spec, progress.turn());
  const bool wants_checkpoint = state.has_branch() || (may_write && !attempt.is_supplied);
  if (wants_checkpoint && !attempt.has_begun_work() && attempt.last(Role::checkpoint) == nullptr) {
    return Standing{Role::checkpoint, state.branch.tip()};
  }
  // A shared folder has no starting tree to go back to once the work has begun.
  const auto first = std::ranges::find_if(progress.attempts, &Attempt::has_begun_work);
  if (first != progress.attempts.end() && !state.has_branch()) return std::nullopt;
  for (const Check& check : plan.gate_of(spec)) {
    if (!check.must_fail_first || std::ranges::count(*progress.seen_red, check.run) > 0) continue;
    return Standing{Role::red_check, (first == progress.attempts.end() ? attempt : *first).base(),
                    owned_by({}, {check})};
  }
  return std::nullopt;
}

/// All reviewers are asked at once, and are heard out, so that the next attempt learns all that they found.
std::optional<Standing> at_review(const RunState& state, TaskIndex task) {
  const TaskState& progress = state.tasks[task];
  const Attempt& attempt = progress.attempts.back();
  auto verdicts = attempt.reviews();
  std::erase_if(verdicts, [](const StepRecord* review) { return !review->result->verdict; });
  if (const auto failed = std::ranges::find_if_not(verdicts, &StepRecord::went_well);
      failed != verdicts.end())
    return Standing{.refuted_by = *failed};

  const std::size_t seats = state.plan->reviewers_of(state.spec(task), progress.turn()).size();
  for (std::size_t next = 0; next < seats; ++next) {
    const auto seat = static_cast<std::uint16_t>(next);
    const auto is_sitting = [&](const StepRecord& step) { return !step.ended && step.seat == seat; };
    if (std::ranges::count(verdicts, seat, &StepRecord::seat) == 0 &&
        std::ranges::none_of(attempt.steps, is_sitting))
      return Standing{.needs = Role::reviewer, .commit = attempt.work(), .seat = seat};
  }
  if (verdicts.size() < seats) return Standing{.needs = Role::reviewer, .awaits_reviews = true};
  return std::nullopt;
}

Standing at_landing(const RunState& state, TaskIndex task) {
  const Attempt& attempt = state.tasks[task].attempts.back();
  if (!state.has_branch() || !attempt.landed().empty() || !state.spec(task).options->red_until.empty())
    return {};
  const Branch& branch = state.branch;
  const StepRecord* merge = attempt.last(Role::merge);
  if (merge == nullptr) return {Role::merge, branch.end_of_line()};
  const StepRecord* failure = merge->result->succeeded() ? attempt.details->red_at_landing.get() : merge;
  if (failure != nullptr) {
    if (attempt.details->is_red_on_own_work || branch.holds(merge->commit)) return {.refuted_by = failure};
    // It may be the fault of a candidate beneath it, so a failure counts only once all of those have landed.
    if (branch.may_yet_land(merge->commit)) return {.needs = Role::land, .awaits_line = true};
  } else if (branch.is_in_line(state.graph.id(task))) {
    return state.rules == 1 ? in_line_by_first_rules(state, task) : in_batch(state, task);
  }
  return {Role::merge, branch.end_of_line()};
}

}  // namespace

Standing standing_of(const RunState& state, TaskIndex task) {
  const TaskSpec& spec = state.spec(task);
  const Attempt& attempt = state.tasks[task].attempts.back();
  if (auto standing = before_work(state, task)) return std::move(*standing);

  const StepRecord* executor = attempt.last(Role::executor);
  if (executor == nullptr) return {Role::executor, state.has_branch() ? attempt.checkpoint() : ""};
  if (!executor->result->question.empty()) return {.asks = true};
  if (!executor->result->succeeded()) return {.refuted_by = executor};

  if (spec.is_fan_out()) return {};  // Its checks and its review are those of its items.
  // Work that has landed is gated again only after an edit of its checks, and then as it landed.
  const std::string commit = attempt.landed().empty() ? attempt.work() : attempt.landed();
  if (auto standing = at_gate(attempt, commit, gate_list_of(state, task).checks)) return *standing;
  if (auto standing = at_yardstick(state, task)) return std::move(*standing);
  if (auto standing = spec.require_review ? at_review(state, task) : std::nullopt) return *standing;
  if (spec.approve && !attempt.is_approved) return {.needs_approval = true};
  return at_landing(state, task);
}

bool needs_approval(const RunState& state, TaskIndex task) {
  return state.spec(task).approve && !has_ended(state.graph.status(task)) &&
         state.tasks[task].open_attempt() != nullptr && standing_of(state, task).needs_approval;
}

}  // namespace tgrun
