#include "runtime/core/state/verified.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/old_tests.hpp"
#include "runtime/core/state/probes.hpp"

namespace tgrun {
namespace {

bool is_empty_and_unreviewed(const RunState& state, TaskIndex task) {
  const TaskSpec& spec = state.spec(task);
  const Survey* survey = state.tasks[task].attempts.back().survey();
  return survey != nullptr && survey->is_empty && !spec.require_review && spec.options->artifacts.empty() &&
         !state.tasks[task].is_mending();
}

}  // namespace

std::string flaw_in_proof(const RunState& state, TaskIndex task) {
  if (!is_verifiable(*state.plan, state.spec(task))) return "it has no check or review";
  if (state.spec(task).is_fan_out()) return items_of(state, task).empty() ? "its list is empty" : "";
  if (is_empty_and_unreviewed(state, task)) return "it changed no file, and nobody reviewed that";
  return doubt_on(state, task);
}

std::string why_unverified(const RunState& state, TaskIndex task) {
  if (const auto breach = breach_of(state, task)) return describe_breach(*breach);
  if (!state.tasks[task].attempts.back().is_verified) return flaw_in_proof(state, task);
  if (state.spec(task).is_fan_out()) {
    const auto doubted =
        std::ranges::count_if(items_of(state, task), [&](TaskIndex item) { return !state.verified(item); });
    return doubted == 0
               ? ""
               : fmt::format("{} of its items {} not verified", doubted, doubted == 1 ? "is" : "are");
  }
  if (const std::string& other = state.spec(task).options->red_until;
      !other.empty() && state.commit_of(task).empty())
    return fmt::format("its checks are red until {} is done, and its work lands only then", other);
  if (state.branch.is_rebuild_due) return "the branch has yet to be made again, and gated";
  if (const std::string doubt = doubt_from_old_tests(state, task); !doubt.empty())
    return describe_doubt(doubt);
  const bool is_live = state.status == RunStatus::running;
  if (is_live && !state.is_paused) return {};
  if (unproven_groups(state, task).empty() && !at_old_tests(state, task)) return {};
  return fmt::format("the run {} before its checks ran on the last tree", is_live ? "was paused" : "stopped");
}

std::string doubt_on(const RunState& state, TaskIndex task) {
  const TaskState& progress = state.tasks[task];
  std::string doubt = progress.open_attempt() != nullptr ? waived_doubt(state, task) : "";
  // Also an earlier attempt's: a later one finds the changed yardstick on the branch, and sees nothing amiss.
  for (const Attempt& attempt : progress.attempts) {
    if (doubt.empty() && attempt.details->doubted_checks == progress.contract.checks)
      doubt = attempt.details->doubt;
  }
  if (doubt.empty()) doubt = doubt_from_old_tests(state, task);
  return doubt.empty() ? doubt : describe_doubt(doubt);
}

}  // namespace tgrun
