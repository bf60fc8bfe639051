#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "messages/enum_names.hpp"
#include "messages/ids.hpp"

namespace tgrun {

inline constexpr int default_priority = 5;
inline constexpr Duration default_step_timeout = std::chrono::minutes(30);

/// One step of a task's validation: a command for the gate, prose for the reviewer, or both.
struct Check {
  std::string run;
  std::string expect;
  std::optional<Duration> timeout;

  bool operator==(const Check&) const = default;
};

/// The value keeps its `${NAME}` references until a step starts, so that no secret enters the log.
struct Variable {
  std::string name;
  std::string value;

  bool operator==(const Variable&) const = default;
};

enum class WorkerKind : std::uint8_t { command, claude, codex };

constexpr auto names_of(WorkerKind /*tag*/) {
  return std::array{"command", "claude", "codex"};
}

struct WorkerSpec {
  std::string name;
  WorkerKind kind = WorkerKind::command;
  std::string run;
  std::string model;
  std::vector<std::string> args;
  std::vector<Variable> env;

  bool operator==(const WorkerSpec&) const = default;
};

/// Who executes and who reviews. An empty field defers to the next wider choice.
struct Staffing {
  std::vector<std::string> workers;  ///< Attempt n takes the nth; the last repeats.
  std::string reviewer;

  bool operator==(const Staffing&) const = default;
};

struct Phase {
  std::string id;
  std::string title;

  bool operator==(const Phase&) const = default;
};

/// A task has a `prompt` or a `run`, never both.
struct TaskSpec {
  std::string id;
  std::string title;
  std::string phase;
  std::string prompt;
  std::string run;
  std::vector<std::string> deps;
  std::vector<Check> validation;
  std::vector<Variable> env;
  std::vector<std::string> context;
  std::vector<std::string> locks;
  Staffing staffing;
  std::optional<Duration> timeout;
  std::uint32_t max_attempts = 1;
  int priority = default_priority;
  bool require_review = false;

  bool operator==(const TaskSpec&) const = default;
};

/// A checked plan with its defaults filled in. What applies to every task is kept once, here.
struct Plan {
  std::string name;
  std::string workdir;  ///< Absolute.
  std::optional<std::uint32_t> max_parallel;
  std::vector<Check> validation;
  std::vector<Variable> env;
  std::vector<std::string> context;
  Staffing staffing;
  Staffing picked;  ///< The caller's choice. It outranks the plan's, and a resume keeps it.
  std::vector<WorkerSpec> workers;
  std::vector<Phase> phases;
  PerTask<TaskSpec> tasks;

  bool operator==(const Plan&) const = default;

  /// The task's own entries and the plan's, in the order in which they apply.
  [[nodiscard]] std::vector<Check> checks_of(const TaskSpec& task) const;
  [[nodiscard]] std::vector<Variable> env_of(const TaskSpec& task) const;
  [[nodiscard]] std::vector<std::string> context_of(const TaskSpec& task) const;

  /// The checks that have a command.
  [[nodiscard]] std::vector<Check> gate_of(const TaskSpec& task) const;

  /// The names are empty when nobody is named.
  [[nodiscard]] const std::vector<std::string>& workers_of(const TaskSpec& task) const;
  [[nodiscard]] std::string worker_of(const TaskSpec& task, std::uint32_t attempt) const;
  [[nodiscard]] std::string reviewer_of(const TaskSpec& task, std::uint32_t attempt) const;

  [[nodiscard]] const WorkerSpec* find_worker(std::string_view worker) const;
};

}  // namespace tgrun
