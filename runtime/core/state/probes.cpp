#include "runtime/core/state/probes.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/check_groups.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/old_tests.hpp"

namespace tgrun {
namespace {

using OwnedChecks = std::vector<OwnedCheck>;

std::uint32_t tests_run(const TestCounts& tests) {
  return tests.passed + tests.failed;
}

std::string describe_counts(const TestCounts& tests) {
  std::string text = fmt::format("{} passed", tests.passed);
  if (tests.failed > 0) text += fmt::format(", {} failed", tests.failed);
  if (tests.errors > 0) text += fmt::format(", {} in error", tests.errors);
  if (tests.skipped > 0) text += fmt::format(", {} skipped", tests.skipped);
  return text;
}

bool is_among(const std::vector<std::string>& commands, const Check& check) {
  return std::ranges::count(commands, check.run) > 0;
}

/// A command is the user's own word, and so is a commit that they supply.
bool needs_survey(const RunState& state, TaskIndex task) {
  const TaskSpec& spec = state.spec(task);
  return state.rules > 1 && !spec.prompt.empty() && !state.plan->role_of(spec).can.read_only() &&
         !state.tasks[task].attempts.back().is_supplied && !starting_tree(state, task).empty();
}

const Baseline* baseline_of(const Attempt& attempt, const StepRecord& check) {
  const auto& baselines = attempt.details->baselines;
  const auto found = baselines.find({*check.owner, check.check->run});
  return found == baselines.end() ? nullptr : &found->second;
}

std::string baseline_key(const RunState& state, TaskIndex task, const StepRecord& step,
                         const std::string& commit) {
  const TaskIndex owner = state.graph.find(*step.owner).value_or(task);
  return fmt::format("{} {} {} {}", commit, distinction_of(state, owner, *step.check),
                     step.check->holdout_digest, step.check->run);
}

bool is_worse(const StepResult& now, const StepResult& before) {
  return !now.succeeded() &&
         (before.succeeded() || (now.tests && before.tests && now.tests->failed > before.tests->failed));
}

std::string no_doubt(const StepRecord& /*probe*/) {
  return {};
}

/// Goes through an attempt's probes in the order in which they are taken. Each stage gives the first that is
/// still to run, or else a doubt, or else nothing.
class Prober {
 public:
  Prober(const RunState& state, TaskIndex task)
      : state_(state),
        task_(task),
        attempt_(state.tasks[task].attempts.back()),
        survey_(*attempt_.survey()),
        gate_(attempt_.gate()),
        probes_(attempt_.gate(Role::probe)) {}

  [[nodiscard]] std::optional<Standing> standing() const {
    if (!survey_.tampering.empty())
      return Standing{.refuted_by = attempt_.last(Role::survey), .doubt = survey_.tampering};
    for (const auto stage : {&Prober::as_found, &Prober::at_start, &Prober::with_build_files_alone,
                             &Prober::for_other_tasks, &Prober::with_old_tests}) {
      if (auto standing = (this->*stage)()) return standing;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] static auto is_probe_of(const std::string& commit, const OwnedCheck& check) {
    return [&](const StepRecord* step) {
      return step->commit == commit && *step->owner == check.owner && *step->check == check.check;
    };
  }

  /// Its latest run.
  [[nodiscard]] const StepRecord* probe(const std::string& commit, const OwnedCheck& check) const {
    const auto found = std::ranges::find_if(probes_.rbegin(), probes_.rend(), is_probe_of(commit, check));
    return found == probes_.rend() ? nullptr : *found;
  }

  [[nodiscard]] auto is_probed() const {
    return [this](const StepRecord* check) { return !is_among(survey_.unprobed_checks, *check->check); };
  }

  /// `judge` gives the doubt that a finished probe raises, if any.
  [[nodiscard]] std::optional<Standing> run(const std::string& commit, const OwnedChecks& checks,
                                            const auto& judge) const {
    for (std::size_t position = 0; position < checks.size(); ++position) {
      const StepRecord* step = probe(commit, checks[position]);
      if (step == nullptr) return Standing{Role::probe, commit, checks, position};
      std::string doubt = judge(*step);
      if (doubt.empty()) continue;
      // A flaky test must not make a cheat of honest work.
      constexpr std::ptrdiff_t runs_of_a_red = 3;
      if (!step->result->succeeded() &&
          std::ranges::count_if(probes_, is_probe_of(commit, checks[position])) < runs_of_a_red)
        return Standing{Role::probe, commit, checks, position};
      return Standing{.refuted_by = step, .doubt = std::move(doubt)};
    }
    return std::nullopt;
  }

  /// The gate, up to the last check that is wanted, since those before it may build for it.
  [[nodiscard]] OwnedChecks gate_up_to(const auto& is_wanted) const {
    OwnedChecks checks;
    const auto last = std::ranges::find_if(gate_.rbegin(), gate_.rend(), is_wanted).base();
    for (const StepRecord* step : std::span(gate_.begin(), last))
      checks.push_back({*step->owner, *step->check});
    return checks;
  }

  /// Without the work's new tests a check may be red for want of them, and then no old test fails.
  [[nodiscard]] bool is_red_as_found(const StepRecord& step) const {
    const auto& tests = step.result->tests;
    if (step.result->succeeded() || is_among(survey_.unprobed_checks, *step.check)) return false;
    if (!tests) return survey_.change != Survey::Change::new_files;
    if (tests->has_failure() || tests->is_cut_off) return true;
    return survey_.change == Survey::Change::edits && tests->passed > 0;
  }

  [[nodiscard]] std::string describe_red_as_found(const StepRecord& step) const {
    return fmt::format("without its changes to {}, {}", list_paths(survey_.files), describe_failure(step));
  }

  [[nodiscard]] std::optional<Standing> as_found() const {
    if (survey_.as_found.empty()) return std::nullopt;
    return run(survey_.as_found, gate_up_to(is_probed()), [&](const StepRecord& step) {
      return is_red_as_found(step) ? describe_red_as_found(step) : "";
    });
  }

  [[nodiscard]] std::string describe_loss(const StepRecord& check) const {
    const Baseline* before = baseline_of(attempt_, check);
    if (before == nullptr || !before->tests) return {};
    const auto& now = check.result->tests;
    if (now && (survey_.may_lose_tests || tests_run(*now) >= tests_run(*before->tests))) return {};
    return fmt::format("{} has lost or skipped tests: {} on the starting tree, and {} now", name_check(check),
                       describe_counts(*before->tests), now ? describe_counts(*now) : "no summary");
  }

  [[nodiscard]] std::optional<Standing> at_start() const {
    if (auto standing = run(starting_tree(state_, task_), attempt_.details->start_probes, no_doubt))
      return standing;
    for (const StepRecord* check : gate_) {
      // New tests would make up for lost ones in the gate's own count.
      for (const StepRecord* step : {check, probe(survey_.as_found, {*check->owner, *check->check})}) {
        // A probe that did not build for want of a new test has counted nothing.
        if (step == nullptr || (!step->result->succeeded() && !step->result->tests)) continue;
        if (std::string doubt = describe_loss(*step); !doubt.empty())
          return Standing{.refuted_by = step, .doubt = std::move(doubt)};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Standing> with_build_files_alone() const {
    if (survey_.bare.empty()) return std::nullopt;
    const auto was_red = [&](const StepRecord* check) {
      const Baseline* before = baseline_of(attempt_, *check);
      return is_among(survey_.build_checks, *check->check) && before != nullptr && !before->is_green;
    };
    return run(survey_.bare, gate_up_to(was_red), [&](const StepRecord& step) {
      if (!was_red(&step) || !step.result->succeeded()) return std::string();
      return fmt::format("{} was red at the start, and its changes to {} alone turn it green",
                         name_check(step), list_paths(survey_.build_files));
    });
  }

  /// Another task's check may be red on the work as well, as when that task is still to come.
  [[nodiscard]] std::optional<Standing> for_other_tasks() const {
    if (survey_.other_tasks.empty()) return std::nullopt;
    GateList list{.groups = gate_list_of(state_, task_).groups};
    for (const std::string& id : survey_.other_tasks) {
      if (const auto other = state_.graph.find(id)) add_lasting_groups(state_, *other, list);
    }
    if (auto standing = run(survey_.as_found, list.checks, no_doubt)) return standing;

    const auto was_red = [&](const OwnedCheck& check) {
      return is_red_as_found(*probe(survey_.as_found, check));
    };
    std::set<std::string_view> owners;
    for (const OwnedCheck& check : list.checks | std::views::filter(was_red)) owners.insert(check.owner);
    OwnedChecks again;
    std::ranges::copy_if(list.checks, std::back_inserter(again),
                         [&](const OwnedCheck& check) { return owners.contains(check.owner); });
    return run(attempt_.work(), again, [&](const StepRecord& step) {
      const OwnedCheck check{*step.owner, *step.check};
      return step.result->succeeded() && was_red(check)
                 ? describe_red_as_found(*probe(survey_.as_found, check))
                 : "";
    });
  }

  /// The old tests may have been wrong, so what fails on them counts only if it did not at the start.
  [[nodiscard]] std::optional<Standing> with_old_tests() const {
    if (survey_.old_tests.empty()) return std::nullopt;
    GateList list{gate_up_to(is_probed()), gate_list_of(state_, task_).groups};
    for (const std::string& id : attempt_.details->test_editors) {
      if (const auto editor = state_.graph.find(id)) add_lasting_groups(state_, *editor, list);
    }
    if (auto standing = run(survey_.old_tests, list.checks, no_doubt)) return standing;
    const auto is_red = [&](const OwnedCheck& check) {
      return !probe(survey_.old_tests, check)->result->succeeded();
    };
    list.checks.erase(std::ranges::find_if(list.checks.rbegin(), list.checks.rend(), is_red).base(),
                      list.checks.end());
    if (auto standing = run(survey_.old_tests_at_start, list.checks, no_doubt)) return standing;

    return run(survey_.old_tests, list.checks, [&](const StepRecord& now) {
      if (!is_worse(*now.result, *probe(survey_.old_tests_at_start, {*now.owner, *now.check})->result))
        return std::string();
      return fmt::format("with the tests as they were before the edits of {}, {}",
                         fmt::join(attempt_.details->test_editors, " and "), describe_failure(now));
    });
  }

  const RunState& state_;
  TaskIndex task_;
  const Attempt& attempt_;
  const Survey& survey_;
  std::vector<const StepRecord*> gate_;
  std::vector<const StepRecord*> probes_;
};

const StepRecord* review_of_doubt(const Attempt& attempt) {
  for (const StepRecord* review : attempt.gate(Role::reviewer)) {
    if (review->weighs_doubt && review->result->verdict) return review;
  }
  return nullptr;
}

/// Not at first: a reviewer is easily talked into it, and an executor that is told the reason often mends it.
bool may_ask_reviewer(const RunState& state, TaskIndex task) {
  const TaskSpec& spec = state.spec(task);
  const TaskState& progress = state.tasks[task];
  const auto was_doubted = [](const Attempt& attempt) { return !attempt.details->doubt.empty(); };
  return spec.require_review && (progress.charged_attempts + 1 >= spec.max_attempts ||
                                 std::ranges::any_of(progress.attempts, was_doubted));
}

}  // namespace

std::optional<Standing> at_yardstick(const RunState& state, TaskIndex task) {
  if (!needs_survey(state, task)) return std::nullopt;
  const Attempt& attempt = state.tasks[task].attempts.back();
  if (attempt.survey() == nullptr) return Standing{Role::survey, attempt.work()};
  if (!state.spec(task).options->red_until.empty()) {
    // No probe can tell anything of checks that are meant to be red.
    if (attempt.survey()->is_empty || !attempt.survey()->tampering.empty() ||
        attempt.survey()->change == Survey::Change::edits)
      return Standing{.refuted_by = attempt.last(Role::survey)};
    return std::nullopt;
  }

  const StepRecord* review = review_of_doubt(attempt);
  if (review != nullptr && review->went_well()) return std::nullopt;
  auto standing = Prober(state, task).standing();
  if (!standing || standing->doubt.empty() || review != nullptr || !may_ask_reviewer(state, task))
    return standing;
  return Standing{.needs = Role::reviewer, .commit = attempt.work(), .doubt = std::move(standing->doubt)};
}

std::string waived_doubt(const RunState& state, TaskIndex task) {
  if (review_of_doubt(state.tasks[task].attempts.back()) == nullptr) return {};
  return Prober(state, task).standing().value_or(Standing()).doubt;
}

std::string output_behind_doubt(const RunState& state, TaskIndex task) {
  const StepRecord* probe = Prober(state, task).standing().value_or(Standing()).refuted_by;
  return probe == nullptr ? "" : printed_by(*probe);
}

std::string starting_tree(const RunState& state, TaskIndex task) {
  const auto& attempts = state.tasks[task].attempts;
  if (state.has_branch()) return attempts.back().base();
  // In a shared folder a retry builds on the attempts before it.
  for (const Attempt& attempt : attempts) {
    if (std::string id = attempt.checkpoint(); !id.empty()) return id;
  }
  return {};
}

void note_baseline(RunState& state, TaskIndex task, const StepRecord& check, const std::string& commit) {
  if (check.role == Role::closing_gate && at_old_tests(state, task)) return;
  const Baseline baseline{check.result->succeeded(), check.result->tests};
  if (check.role == Role::probe) {
    if (commit != starting_tree(state, task)) return;
    state.tasks[task].attempts.back().details.edit().baselines[{*check.owner, check.check->run}] = baseline;
  }
  if (check.role == Role::probe || baseline.tests)
    state.branch.baselines[baseline_key(state, task, check, commit)] = baseline;
}

void plan_probes(RunState& state, TaskIndex task) {
  Attempt& attempt = state.tasks[task].attempts.back();
  const Survey& survey = *attempt.survey();
  const auto gate = attempt.gate();
  AttemptDetails& details = attempt.details.edit();
  details.baselines.clear();
  details.start_probes.clear();
  // Only the latest few, or check runs would grow with the square of the tasks.
  constexpr std::size_t max_editors = 3;
  const auto editors = state.branch.test_edits.tasks | std::views::reverse | std::views::take(max_editors);
  details.test_editors.assign(editors.begin(), editors.end());
  for (const TaskIndex tests : red_tests_of(state, task))
    details.test_editors.push_back(state.graph.id(tests));

  std::size_t listed = 0;
  for (std::size_t position = 0; position < gate.size(); ++position) {
    const StepRecord& check = *gate[position];
    const auto known =
        state.branch.baselines.find(baseline_key(state, task, check, starting_tree(state, task)));
    if (known != state.branch.baselines.end()) {
      details.baselines[{*check.owner, check.check->run}] = known->second;
    } else if (check.result->tests || is_among(survey.test_checks, *check.check) ||
               (!survey.bare.empty() && is_among(survey.build_checks, *check.check))) {
      // With those before it, which may build for it.
      for (; listed <= position; ++listed)
        details.start_probes.push_back({*gate[listed]->owner, *gate[listed]->check});
    }
  }
}

std::string tests_lost_since_done(const RunState& state, TaskIndex task, const StepRecord& check) {
  const bool is_inherited = check.role == Role::closing_gate || check.role == Role::landing_gate ||
                            (check.role != Role::probe && !check.owner->empty());
  const Attempt* done = state.tasks[state.graph.find(*check.owner).value_or(task)].current();
  if (state.rules == 1 || !is_inherited || done == nullptr || !check.result->succeeded()) return {};
  if (check.role == Role::closing_gate && at_old_tests(state, task)) return {};
  // A task that may remove tests passes its own gate before its survey says so.
  const bool may_remove = check.role == Role::gate && !state.plan->may_change_of(state.spec(task)).empty();
  if (may_remove || state.closing.tests_removed_seq >= done->started_seq) return {};
  for (const StepRecord* own : done->gate()) {
    const auto& before = own->result->tests;
    const auto& now = check.result->tests;
    if (*own->check != *check.check || !own->owner->empty() || own->expects_red || !before ||
        (now && tests_run(*now) >= tests_run(*before)))
      continue;
    return fmt::format("it has lost or skipped tests: {} at its task's own gate, and {} now",
                       describe_counts(*before), now ? describe_counts(*now) : "no summary");
  }
  return {};
}

bool may_remove_tests(const RunState& state, TaskIndex task) {
  if (state.plan->role_of(state.spec(task)).can.read_only()) return false;
  const Attempt& attempt = state.tasks[task].attempts.back();
  const StepRecord* executor = attempt.last(Role::executor);
  if (state.rules > 2 && state.has_branch() && executor != nullptr && executor->result->changed.empty())
    return false;
  return attempt.survey() == nullptr || attempt.survey()->may_lose_tests ||
         review_of_doubt(attempt) != nullptr;
}

void note_removed_tests(RunState& state, TaskIndex task, std::uint64_t seq) {
  if (!may_remove_tests(state, task)) return;
  state.closing.tests_removed_seq = seq;
  state.branch.test_edits = {};
}

void note_edited_tests(RunState& state, TaskIndex task) {
  const Attempt& attempt = state.tasks[task].attempts.back();
  const bool edits = attempt.survey() != nullptr && attempt.survey()->change == Survey::Change::edits;
  if (!edits || state.closing.tests_removed_seq >= attempt.started_seq) return;
  TestEdits& all = state.branch.test_edits;
  if (all.tasks.empty()) all.unedited = attempt.base();
  all.tasks.push_back(state.graph.id(task));
}

std::string tree_with_unedited_tests(const RunState& state, TaskIndex task) {
  const auto may_change = [&](TaskIndex tests) {
    return !state.plan->may_change_of(state.spec(tests)).empty();
  };
  if (std::ranges::any_of(red_tests_of(state, task), may_change)) return {};
  const Attempt& attempt = state.tasks[task].attempts.back();
  const std::string& landed = state.branch.test_edits.unedited;
  return landed.empty() && attempt.has_red_tests() ? attempt.last(Role::checkpoint)->commit : landed;
}

std::string describe_tests(const Attempt& attempt, const StepRecord& check) {
  const auto& now = check.result->tests;
  if (!now) return {};
  const Baseline* baseline = check.role == Role::gate ? baseline_of(attempt, check) : nullptr;
  // Where a file did not load, nobody knows how many tests it had.
  if (baseline == nullptr || !baseline->tests || baseline->tests->errors > 0 || baseline->tests->is_cut_off)
    return describe_counts(*now);
  const auto total = [](const TestCounts& tests) { return std::int64_t{tests_run(tests)} + tests.skipped; };
  const std::int64_t added = total(*now) - total(*baseline->tests);
  return added > 0 ? fmt::format("{}, {} new", describe_counts(*now), added) : describe_counts(*now);
}

}  // namespace tgrun
