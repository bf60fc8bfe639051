#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "messages/enum_names.hpp"
#include "messages/ids.hpp"

namespace tgrun {

/// The steps of an attempt, in their order.
enum class Role : std::uint8_t {
  base_check,  ///< A plan-wide check on the run's base. The first task to start takes these for all.
  checkpoint,
  red_check,  ///< A `must_fail_first` check on the task's starting tree.
  executor,
  gate,
  survey,  ///< Of what the work has done to its yardstick.
  probe,   ///< A check on another tree than the work's, to see what its green is worth.
  reviewer,
  merge,         ///< Of the work onto the run's tip, into a candidate commit.
  landing_gate,  ///< A check on a batch of candidates, or in the search for the one that broke it.
  land,          ///< The tip moves to the last candidate of a batch.
  closing_gate   ///< A done task's check on the run's last tree, or in the search for what broke it.
};

constexpr auto names_of(Role /*tag*/) {
  return std::array{"base_check", "checkpoint", "red_check", "executor",     "gate", "survey",
                    "probe",      "reviewer",   "merge",     "landing_gate", "land", "closing_gate"};
}

struct RoleTraits {
  enum class Stage : std::uint8_t { preparation, work, proof, landing, closing };
  enum class Means : std::uint8_t { check, worker, engine };

  Stage stage;
  Means means;
};

constexpr RoleTraits traits_of(Role role) {
  using enum RoleTraits::Stage;
  using enum RoleTraits::Means;
  switch (role) {
    case Role::base_check:
    case Role::red_check: return {preparation, check};
    case Role::checkpoint: return {preparation, engine};
    case Role::executor: return {work, worker};
    case Role::gate:
    case Role::probe: return {proof, check};
    case Role::survey: return {proof, engine};
    case Role::reviewer: return {proof, worker};
    case Role::landing_gate: return {landing, check};
    case Role::merge:
    case Role::land: return {landing, engine};
    case Role::closing_gate: return {closing, check};
  }
  std::unreachable();
}

constexpr bool runs_on_starting_tree(Role role) {
  return traits_of(role).stage == RoleTraits::Stage::preparation;
}

/// Whether the step has an executor's work before it, to prove or to land.
constexpr bool follows_executor(Role role) {
  return role != Role::executor && !runs_on_starting_tree(role);
}

constexpr bool is_landing(Role role) {
  return traits_of(role).stage == RoleTraits::Stage::landing;
}

constexpr bool is_check(Role role) {
  return traits_of(role).means == RoleTraits::Means::check;
}

/// Whether the step runs a command or a worker, and is not the engine's own work on the files.
constexpr bool has_process(Role role) {
  return traits_of(role).means != RoleTraits::Means::engine;
}

inline constexpr int timed_out_code = 124;

/// A list of files in an event is cut at this length.
inline constexpr std::size_t max_listed_paths = 100;

/// How a process ended.
struct Exit {
  int code = 0;  ///< As a shell gives it: 128 + the signal for a killed process, 124 after a time-out.
  std::optional<int> signal;
  bool timed_out = false;

  [[nodiscard]] bool clean() const { return code == 0 && !signal && !timed_out; }
  bool operator==(const Exit&) const = default;
};

enum class Outcome : std::uint8_t { fail, pass };

constexpr auto names_of(Outcome /*tag*/) {
  return std::array{"FAIL", "PASS"};
}

/// What a reviewer decided. A reply with no clear verdict is not a Verdict: the caller asks again.
struct Verdict {
  Outcome outcome = Outcome::fail;
  std::string evidence;

  bool operator==(const Verdict&) const = default;
};

/// What a worker says it used. The three token counts do not overlap.
struct Usage {
  std::uint64_t input_tokens = 0;
  std::uint64_t cached_tokens = 0;
  std::uint64_t output_tokens = 0;
  std::optional<double> cost_usd;
  bool is_partial = false;   ///< The cost of some calls is unknown, and left out.
  bool is_notional = false;  ///< A subscription covers it.

  [[nodiscard]] double billed_usd() const { return is_notional ? 0 : cost_usd.value_or(0); }
  bool operator==(const Usage&) const = default;
};

/// Why a step came to no result.
struct Fault {
  enum class Kind : std::uint8_t {
    mishap,    ///< It is repeated at once.
    provider,  ///< A rate limit, an overload or the network: its worker waits.
    access,    ///< A bad key, an exhausted quota, or a cost that no budget can follow: the run stops.
    budget
  };

  Kind kind = Kind::mishap;
  std::string cause;
  std::optional<Duration> retry_after;
};
constexpr auto names_of(Fault::Kind /*tag*/) {
  return std::array{"mishap", "provider", "access", "budget"};
}

/// What a check's test runners said of their tests, added up.
struct TestCounts {
  std::uint32_t passed = 0;
  std::uint32_t failed = 0;
  std::uint32_t skipped = 0;  ///< Also those that are expected to fail, or are still to do.
  std::uint32_t errors = 0;   ///< Failures that may be no test's own, as when a file does not load.
  bool is_cut_off = false;    ///< A runner began, and never reached its summary.

  [[nodiscard]] bool has_failure() const { return failed + errors > 0; }
  bool operator==(const TestCounts&) const = default;
};

/// What an attempt has done to its yardstick: the tests, scripts and runner settings that measure it.
struct Survey {
  /// The most that it did to those files, from the least doubtful on.
  enum class Change : std::uint8_t { none, new_files, new_lines, edits };

  Change change = Change::none;
  std::vector<std::string> files;  ///< The first of them.
  std::string as_found;            ///< The work, with those changes taken back.
  /// The work and its start, each with the tests as they were before an earlier task edited them.
  std::string old_tests;
  std::string old_tests_at_start;
  std::vector<std::string> other_tasks;   ///< Whose checks read those files too.
  std::vector<std::string> build_files;   ///< The first of those that it changed in a way that may be needed.
  std::string bare;                       ///< The starting tree with only those changes.
  std::vector<std::string> test_checks;   ///< The commands of its gate that lead to a test runner.
  std::vector<std::string> build_checks;  ///< Those that lead to a build tool.
  std::vector<std::string> unprobed_checks;  ///< Those that `as_found` says nothing of, such as a grep.
  std::string tampering;                     ///< How its code reaches into a test runner, in words.
  bool may_lose_tests = false;               ///< It changed tests under `may_change`.
  bool is_empty = false;                     ///< The work changes no file.

  bool operator==(const Survey&) const = default;
};

constexpr auto names_of(Survey::Change /*tag*/) {
  return std::array{"none", "new_files", "new_lines", "edits"};
}

/// What a step that ran to its end left. All text is a bounded excerpt in valid UTF-8.
struct StepResult {
  Exit exit;
  std::string output;           ///< A report, a check's output, a reviewer's reply, or a checkpoint's id.
  std::string errors;           ///< Standard error, where it is kept apart.
  std::string failure;          ///< Why the step failed whatever its exit status, such as a worker giving up.
  bool is_unfit = false;        ///< That is a fault which the engine has found in an executor's files.
  bool is_beyond_work = false;  ///< A check is red for a cause that it has on the starting tree too.
  std::optional<Verdict> verdict;
  std::optional<Usage> usage;
  std::string question;  ///< With which an executor stopped, instead of handing in its work.

  // In worktree isolation: what a checkpoint, an executor or a merge made.
  std::string commit;
  std::string tree;
  std::vector<std::string> changed;  ///< The files of an executor's work, in git's order.
  std::vector<std::string> conflicts;
  std::string base;              ///< Of a checkpoint that has put another task's red tests on the tip.
  bool reads_task_name = false;  ///< A file that a check may run reads TGRUN_TASK.

  std::optional<TestCounts> tests;  ///< Of a check that ran a test runner.
  std::optional<Survey> survey;

  // In the sandbox.
  std::vector<std::string> refused;  ///< The hosts that it asked for and was not let through to.
  std::string advice;                ///< What it seems to have missed, and the line that would allow that.
  std::string left_behind;           ///< What it wrote that reaches nobody, and where that is kept.

  [[nodiscard]] bool succeeded() const { return exit.clean() && failure.empty(); }
  bool operator==(const StepResult&) const = default;
};

}  // namespace tgrun
