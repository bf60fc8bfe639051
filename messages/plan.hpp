#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "messages/enum_names.hpp"
#include "messages/ids.hpp"
#include "messages/rare.hpp"
#include "messages/worker_spec.hpp"

namespace tgrun {

inline constexpr int default_priority = 5;
inline constexpr Duration default_step_timeout = std::chrono::minutes(30);
inline constexpr Duration default_max_wait = std::chrono::hours(6);
inline constexpr Duration default_service_timeout = std::chrono::minutes(1);
inline constexpr const char* item_variable = "TGRUN_ITEM";

/// Where a run stops that neither has a budget nor another default in the config.
inline constexpr double usual_budget_usd = 50;
/// `budget_usd: none`.
inline constexpr double no_budget = std::numeric_limits<double>::max();

[[nodiscard]] constexpr bool is_limit(std::optional<double> budget_usd) {
  return budget_usd && *budget_usd < no_budget;
}

/// One step of a task's validation: a command for the gate, prose for the reviewer, or both.
struct Check {
  std::string run;
  std::string expect;
  std::optional<Duration> timeout;
  bool must_fail_first = false;
  std::string holdout;       ///< An absolute folder, laid over the tree for this check alone.
  bool is_callback = false;  ///< Then `run` is the name of a gate that the embedding program has registered.
  std::optional<bool> lasting;
  std::string report;          ///< A JUnit XML file that it writes, below the working directory.
  std::string holdout_digest;  ///< Of that folder's files, when the plan was read.
  bool is_trial = false;       ///< On the base, to see whether it can start. It is red only if it cannot.

  /// Whether it has to stay green once its own task has landed.
  [[nodiscard]] bool is_lasting() const { return lasting.value_or(true); }
  bool operator==(const Check&) const = default;
};

/// Who executes and who reviews. An empty field defers to the next wider choice.
struct Staffing {
  std::vector<std::string> workers;  ///< Attempt n takes the nth; the last repeats.
  std::string reviewer;
  std::vector<std::string> reviewers;  ///< In place of `reviewer`. All have to pass the work.

  [[nodiscard]] std::vector<std::string> all_reviewers() const {
    return reviewer.empty() ? reviewers : std::vector{reviewer};
  }
  bool operator==(const Staffing&) const = default;
};

enum class Isolation : std::uint8_t { shared, worktree };

constexpr auto names_of(Isolation /*tag*/) {
  return std::array{"shared", "worktree"};
}

struct SandboxSpec {
  enum class Mode : std::uint8_t { automatic, required, off };

  Mode mode = Mode::automatic;
  std::vector<std::string> writable;   ///< Absolute.
  bool offline = false;                ///< `network: false`. Only a worker's provider is in reach.
  bool is_online = false;              ///< `network: true`. It has the machine's own.
  std::vector<std::string> readable;   ///< Absolute.
  std::vector<std::string> allow;      ///< Hosts, as `parse_address` reads them.
  std::vector<std::string> variables;  ///< Patterns for those that are inherited beside the usual ones.

  bool operator==(const SandboxSpec&) const = default;
};

constexpr auto names_of(SandboxSpec::Mode /*tag*/) {
  return std::array{"auto", "required", "off"};
}

/// What prepares a slot. Empty lists stand for the defaults.
struct Setup {
  std::string run;
  std::vector<std::string> inputs;
  std::vector<std::string> keep;
  std::vector<Variable> env;  ///< For it alone, such as a registry's token.

  bool operator==(const Setup&) const = default;
};

/// A server that runs beside each executor and each check, and ends with it.
struct ServiceSpec {
  std::string name;
  std::string run;
  std::string ready;                ///< A command that succeeds once the server answers.
  std::optional<Duration> timeout;  ///< For that.

  bool operator==(const ServiceSpec&) const = default;
};

/// What a task's steps ask of Slurm. What is left out is the cluster's default.
struct Resources {
  std::optional<std::uint32_t> cpus;
  std::optional<std::uint32_t> memory_mib;
  std::optional<std::uint32_t> gpus;
  std::string partition;

  auto operator<=>(const Resources&) const = default;
};

struct Phase {
  std::string id;
  std::string title;

  bool operator==(const Phase&) const = default;
};

/// A value that whoever runs the plan gives.
struct Input {
  std::string name;
  std::string description;
  std::optional<std::string> default_value;
  std::optional<std::string> value;  ///< No run starts without one.

  bool operator==(const Input&) const = default;
};

/// What a task is done for: each of `items`, or each line of the report of the dependency `source`.
struct ForEach {
  std::vector<std::string> items;
  std::string source;

  bool operator==(const ForEach&) const = default;
};

/// What a task has that was made for one item.
struct Item {
  std::string text;
  std::string of;  ///< The task with the `for_each`.
  /// A later list of the same run lacked it before it had come to anything, so nothing waits for it.
  bool is_unlisted = false;

  bool operator==(const Item&) const = default;
};

/// The keys that a plan sets for all its tasks, and that a task may set for itself.
struct TaskSettings {
  std::optional<bool> require_review;
  std::optional<std::uint32_t> max_attempts;
  std::optional<Duration> timeout;

  bool operator==(const TaskSettings&) const = default;
};

/// The keys that a task may leave out.
struct TaskOptions {
  std::string title;
  std::string phase;
  std::vector<Check> validation;
  std::vector<Variable> env;
  std::vector<std::string> context;
  std::vector<std::string> locks;
  Staffing staffing;
  std::vector<std::string> protect;
  std::vector<std::string> artifacts;
  std::optional<SandboxSpec> sandbox;
  std::string agent;               ///< Empty for the default role.
  std::vector<std::string> tools;  ///< Names of MCP servers, and perhaps `websearch_grant`.
  std::optional<double> budget_usd;
  std::optional<Resources> resources;
  std::vector<std::string> may_change;
  std::string red_until;  ///< The task that makes its checks green, and that its work lands with.
  std::vector<ServiceSpec> services;
  std::optional<ForEach> for_each;
  std::optional<Item> item;
  std::string prompt_pattern;  ///< The prompt as it was written, if values have been filled into it.

  bool operator==(const TaskOptions&) const = default;
};

/// A task has a `prompt` or a `run`, never both.
struct TaskSpec {
  std::string id;
  std::string prompt;
  std::string run;
  std::vector<std::string> deps;
  Rare<TaskOptions> options;
  std::optional<Duration> timeout;
  std::uint32_t max_attempts = 1;
  int priority = default_priority;
  bool require_review = false;
  bool approve = false;        ///< A person has to agree before it lands, or is done.
  bool is_added = false;       ///< It came to the run by `add`, and is in no plan file.
  bool is_from_model = false;  ///< It was held to the bounds of a plan that a model wrote.

  /// Then its keys are the pattern for its items' tasks, and all that it does itself is to join their
  /// reports.
  [[nodiscard]] bool is_fan_out() const { return options->for_each.has_value(); }
  /// The id of the dependency whose report has its items, or nothing.
  [[nodiscard]] std::string_view list_source() const {
    return options->for_each ? options->for_each->source : std::string_view();
  }
  /// The id of the fan-out that it is an item of, or nothing.
  [[nodiscard]] std::string_view fan_out() const {
    return options->item ? options->item->of : std::string_view();
  }
  [[nodiscard]] bool is_unlisted() const { return options->item && options->item->is_unlisted; }
  /// Whether both are tasks for one item, in whatever fan-outs.
  [[nodiscard]] bool has_item_of(const TaskSpec& other) const {
    return options->item && other.options->item && options->item->text == other.options->item->text;
  }
  bool operator==(const TaskSpec&) const = default;
};

/// A change to a task's work. What is empty stays as it is, and nothing here reaches the task's checks.
struct TaskEdit {
  std::string title;
  std::string prompt;
  std::string run;
  std::vector<std::string> more_deps;
  std::optional<int> priority;

  void apply_to(TaskSpec& task) const;
};

/// The keys that a plan spells out, under the names that stand for them in its variables. They are never
/// stored, so they make no difference between two plans.
struct Secrets {
  std::vector<Variable> values;

  bool operator==(const Secrets& /*other*/) const { return true; }
};

/// A checked plan with its defaults filled in. What applies to every task is kept once, here.
struct Plan {
  std::string name;
  std::string goal;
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
  Isolation isolation = Isolation::shared;
  SandboxSpec sandbox;
  Setup setup;
  std::vector<std::string> protect;
  std::vector<std::string> may_change;
  std::vector<std::string> holdouts;  ///< The folders of all hold-out checks.
  std::optional<double> budget_usd;
  std::optional<double> configs_budget_usd;
  std::optional<Duration> max_wait;
  std::vector<AgentRole> roles;  ///< Those that its tasks name, built-in ones too.
  std::vector<McpServer> mcp_servers;
  std::vector<ModelPrice> prices;
  std::vector<std::string> denied_commands;  ///< The config's command policy.
  std::vector<std::string> allowed_commands;
  Secrets secrets;
  std::string notify;
  bool is_memory_off = false;
  TaskSettings defaults;  ///< Filled into its tasks already, and kept for those that are added.
  std::vector<ServiceSpec> services;
  std::vector<Check> trials;  ///< A few that stand for the checks of all its tasks.
  std::vector<Input> inputs;

  bool operator==(const Plan&) const = default;

  /// The task's own entries and the plan's, in the order in which they apply.
  [[nodiscard]] std::vector<Check> checks_of(const TaskSpec& task) const;
  [[nodiscard]] std::vector<Variable> env_of(const TaskSpec& task) const;
  /// What the setup makes serves every task, so no task's variables go into it.
  [[nodiscard]] std::vector<Variable> env_of_setup() const;
  [[nodiscard]] std::vector<std::string> context_of(const TaskSpec& task) const;

  [[nodiscard]] std::vector<std::string> protect_of(const TaskSpec& task) const;
  [[nodiscard]] std::vector<std::string> may_change_of(const TaskSpec& task) const;
  /// A task's service takes the place of the plan's of the same name.
  [[nodiscard]] std::vector<ServiceSpec> services_of(const TaskSpec& task) const;
  [[nodiscard]] const SandboxSpec& sandbox_of(const TaskSpec& task) const {
    return task.options->sandbox ? *task.options->sandbox : sandbox;
  }
  /// By name, for the inputs that have one.
  [[nodiscard]] std::vector<Variable> input_values() const;
  /// For a run that is given no budget.
  [[nodiscard]] double default_budget_usd() const { return configs_budget_usd.value_or(usual_budget_usd); }
  [[nodiscard]] bool uses_worktrees() const { return isolation == Isolation::worktree; }

  /// What has to be green before any work: the plan-wide checks, and then the trials.
  [[nodiscard]] std::vector<Check> base_checks() const;

  /// The checks that have a command. Hold-out checks come last, so that none of their files shows in
  /// another's output. A task with `red_until` leaves the plan's to that other task.
  [[nodiscard]] std::vector<Check> gate_of(const TaskSpec& task) const;

  /// Whether this check of the task is given its item. A plan-wide one measures the tree, so it is not run
  /// again for each item unless it asks for that.
  [[nodiscard]] bool gives_item_to(const TaskSpec& task, const Check& check) const;

  /// The names are empty when nobody is named.
  [[nodiscard]] const std::vector<std::string>& workers_of(const TaskSpec& task) const;
  [[nodiscard]] std::string worker_of(const TaskSpec& task, std::uint32_t attempt) const;
  [[nodiscard]] std::vector<std::string> reviewers_of(const TaskSpec& task, std::uint32_t attempt) const;

  /// The worker, its fallback, that one's fallback, and so on; each once.
  [[nodiscard]] std::vector<std::string> with_fallbacks(const std::string& worker) const;

  /// All who may execute or review the task, fallbacks too. A name is empty where nobody is named.
  [[nodiscard]] std::vector<std::string> workers_needed(const TaskSpec& task) const;
  [[nodiscard]] const WorkerSpec* find_worker(std::string_view worker) const;
  [[nodiscard]] bool is_callback(std::string_view worker) const;
  [[nodiscard]] const McpServer* find_server(std::string_view server) const;
  [[nodiscard]] const AgentRole& role_of(const TaskSpec& task) const;

  /// Takes the tasks of `addition`, and those of its workers, roles, servers and phases that are new.
  void extend(const Plan& addition);
};

}  // namespace tgrun
