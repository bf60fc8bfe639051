#include "runtime/core/state/old_tests.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <vector>

#include <fmt/format.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/probes.hpp"

namespace tgrun {
namespace {

/// Twice on each of the two trees, so that a flaky test makes no cheat of honest work.
constexpr std::size_t reds_on_old_tests = 4;

struct LandedEdit {
  const Attempt* attempt;
  std::vector<OwnedCheck> checks;  ///< The lasting ones that its work has passed with the tests as they were.
};

/// By work that began after the attempt's, and that the user or a reviewer has allowed to change those tests.
bool is_superseded(const RunState& state, const Attempt& attempt) {
  const auto merge = std::ranges::find(attempt.steps, Role::merge, &StepRecord::role);
  if (merge == attempt.steps.end() || state.closing.tests_removed_seq < merge->started_seq) return false;
  return std::ranges::any_of(state.branch.landings, [&](const Landing& landing) {
    const auto other = state.graph.find(landing.task);
    if (!other || state.tasks[*other].attempts.back().started_seq < merge->started_seq) return false;
    const StepRecord* executor = state.tasks[*other].attempts.back().last(Role::executor);
    if (executor == nullptr || !may_remove_tests(state, *other)) return false;
    const auto& changed = executor->result->changed;
    return std::ranges::find_first_of(changed, attempt.survey()->files) != changed.end();
  });
}

std::vector<OwnedCheck> checks_passed_as_found(const RunState& state, const Attempt& attempt) {
  std::vector<OwnedCheck> checks;
  for (const StepRecord* probe : attempt.gate(Role::probe)) {
    const OwnedCheck check{*probe->owner, *probe->check};
    const auto owner = state.graph.find(check.owner);
    const bool is_binding = check.owner.empty() || (owner && state.graph.status(*owner) == TaskStatus::done);
    if (probe->commit == attempt.survey()->as_found && probe->result->succeeded() && is_binding &&
        check.check.is_lasting() && std::ranges::count(checks, check) == 0)
      checks.push_back(check);
  }
  return checks;
}

std::vector<LandedEdit> landed_edits(const RunState& state, TaskIndex task) {
  std::vector<LandedEdit> edits;
  if (state.rules < 3 || !state.has_branch() || state.graph.status(task) != TaskStatus::done) return edits;
  // An attempt that was sent back has landed as well.
  for (const Attempt& attempt : std::views::reverse(state.tasks[task].attempts)) {
    if (attempt.status == Attempt::Status::discarded) break;
    const Survey* survey = attempt.survey();
    if (attempt.landed().empty() || survey == nullptr || survey->change != Survey::Change::edits ||
        attempt.last(Role::executor)->result->tree == state.closing.tree || is_superseded(state, attempt))
      continue;
    if (auto checks = checks_passed_as_found(state, attempt); !checks.empty())
      edits.push_back({&attempt, std::move(checks)});
  }
  return edits;
}

/// As at the rest of the closing gate, a resume tries a red check again.
OldTestsRun old_tests_run(const RunState& state, TaskIndex task) {
  OldTestsRun fresh{state.branch.tip(), state.tasks[task].attempts.back().ended_seq};
  const auto found = state.closing.old_tests.find(state.graph.id(task));
  if (found == state.closing.old_tests.end()) return fresh;
  const OldTestsRun& run = found->second;
  const bool is_current = run.tip == fresh.tip && run.done_seq == fresh.done_seq &&
                          (!run.red || run.red->started >= state.started);
  return is_current ? run : fresh;
}

/// Without the newer tests a check may be red for having run none, and then no old test fails.
bool fails_an_old_test(const StepResult& result) {
  return !result.succeeded() && (!result.tests || result.tests->has_failure() || result.tests->is_cut_off);
}

}  // namespace

std::optional<Standing> at_old_tests(const RunState& state, TaskIndex task) {
  auto edits = landed_edits(state, task);
  if (edits.empty() || !unproven_groups(state, task).empty()) return std::nullopt;
  const OldTestsRun run = old_tests_run(state, task);
  if (run.edit >= edits.size() || run.reds >= reds_on_old_tests) return std::nullopt;
  auto& checks = edits[run.edit].checks;
  const std::size_t position = std::min(run.position, checks.size() - 1);  // An owner may have been dropped.
  return Standing{Role::closing_gate, run.tip, std::move(checks), position};
}

std::optional<OldTests> old_tests_for(const RunState& state, TaskIndex task) {
  if (!at_old_tests(state, task)) return std::nullopt;
  const OldTestsRun run = old_tests_run(state, task);
  const Attempt& attempt = *landed_edits(state, task)[run.edit].attempt;
  return OldTests{attempt.last(Role::survey)->commit, attempt.survey()->as_found, run.reds % 2 == 1};
}

void note_old_tests_check(RunState& state, TaskIndex task, const StepRecord& check) {
  const auto standing = at_old_tests(state, task);
  if (!standing) return;
  OldTestsRun run = old_tests_run(state, task);
  if (check.lost || fails_an_old_test(*check.result)) {
    if (!run.red) run.red = std::make_shared<StepRecord>(check);
    run.reds = check.lost ? reds_on_old_tests : run.reds + 1;
    run.position = 0;
  } else if (++run.position >= standing->checks.size()) {
    run = {run.tip, run.done_seq, run.edit + 1};
  }
  state.closing.old_tests.insert_or_assign(state.graph.id(task), std::move(run));
}

std::string doubt_from_old_tests(const RunState& state, TaskIndex task) {
  if (!state.closing.old_tests.contains(state.graph.id(task))) return {};
  const auto edits = landed_edits(state, task);
  const OldTestsRun run = old_tests_run(state, task);
  if (run.edit >= edits.size() || run.reds < reds_on_old_tests) return {};
  return fmt::format(
      "on the last tree without its changes to {}, {}. Another task may have broken what those tests checked",
      list_paths(edits[run.edit].attempt->survey()->files), describe_failure(*run.red));
}

}  // namespace tgrun
