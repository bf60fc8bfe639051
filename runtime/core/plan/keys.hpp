#pragma once

#include "messages/plan_outline.hpp"
#include "runtime/core/plan/key_table.hpp"

// Every key of a plan, a row each. The reader, the JSON Schema, the log's encoding, the contract's hash, the
// reading of an outline and the check of a plan made by hand all follow from these tables. The columns:
//
//   key(...)      its spellings, its shape from shapes.hpp, and what an editor shows for it
//   stored(...)   its member, and its position in the log
//   &Outline::x   its member in messages/plan_outline.hpp, or `none`
//   work(...), checks(...) or `unhashed`   whether a change makes a task do its work, or its checks, again
//
// Rows are in the order in which a plan is written for people. Stored runs depend on the names, labels and
// positions: give a new row the next free position, and change no other. keys.cpp asserts that no member is
// left out.

namespace tgrun::keys {

// clang-format off

// Keys of more than one map.
inline constexpr auto description = key("description", note, "A note. In a task with neither prompt nor run, the prompt.");
inline constexpr auto reasoning = key("reasoning", note, "A note.");
inline constexpr auto title = key("title", text, "A label.");
inline constexpr auto run = key("run", command, "A command for /bin/sh -c.");
inline constexpr auto args = key("args", arguments, "Further arguments.");
inline constexpr auto env = key("env", variables, "Variables. ${NAME} expands when a step starts.");
inline constexpr auto context = key("context", names, "Files whose text goes into the prompts.");
inline constexpr auto protect = key("protect", paths, "Paths that no attempt may change.");
inline constexpr auto may_change = key("may_change", patterns, "The tests, scripts and runner settings that the work is meant to change.");
inline constexpr auto budget_usd = key("budget_usd", budget, "Spending stops here. A run's default is 50; none lifts it.");
inline constexpr auto max_parallel = key("max_parallel", number<1, limits::tasks>, "How many may run at once.");
inline constexpr auto require_review = key("require_review", flag, "Default: true for a prompt, and for validation in prose.");
inline constexpr auto max_attempts = key("max_attempts", number<1, 1000>, "Default: 3, or 1 for a command that nothing checks.");
inline constexpr auto timeout = key("timeout", duration, "For each step on its own. Default: 30m, and none for a run task.");
inline constexpr auto worker = key("worker", by_hand(names), "Who executes prompts. A list gives attempt n the nth.");
inline constexpr auto reviewer = key("reviewer", by_hand(text), "Who reviews. Default: the attempt's worker, in a fresh dispatch.");
inline constexpr auto reviewers = key("reviewers", by_hand(names), "Several reviewers, who all have to pass the work.");
inline constexpr auto sandbox = key("sandbox", by_hand([] { return either({defined("mode"), defined("sandbox")}); }),
                                    "auto, required or off; or a map.");
inline constexpr auto validation = key("validation", by_hand([] { return one_or_more(either({defined("text"), defined("check")})); }),
                                       "Checks that the engine runs, and prose for the reviewer. A bare string is never run.");

template <>
inline constexpr Table of<Resources>{
  row(key("cpus", number<1, 1'000'000>, "For each step."), stored(1, &Resources::cpus)),
  row(key("memory", mebibytes, "Such as 512M or 4G."), stored(2, &Resources::memory_mib).as("memory_mib")),
  row(key("gpus", number<0, 1000>, "For each step but the review."), stored(3, &Resources::gpus)),
  row(key("partition", command, "Slurm's name for it."), stored(4, &Resources::partition))};

inline constexpr Shape resources{[] { return defined("resources"); }, [](const Field& field) -> std::optional<Resources> {
  if (!field) return std::nullopt;
  return read(Fields(field.node(), of<Resources>, "the resources", field.diagnostics()), Resources());
}};

template <>
inline constexpr Table of<ServiceSpec>{
  row(key("run", command, "The command that starts the server."), stored(2, &ServiceSpec::run)),
  row(key("ready", command, "A command that succeeds once the server answers. It is repeated until then."),
      stored(3, &ServiceSpec::ready)),
  row(key("timeout", duration, "How long the server may take to get ready. Default: 1m."),
      stored(4, &ServiceSpec::timeout).as("timeout_ms")),
  row(no_key, stored(1, &ServiceSpec::name).as("name"))};

inline constexpr auto services = key("services", by_hand([] { return map_of(defined("service")); }),
                                     "Servers by name, such as a database. Each executor and check gets its own.");

template <>
inline constexpr Table of<ForEach>{
  row(no_key, stored(1, &ForEach::items).as("items")), row(no_key, stored(2, &ForEach::source).as("source"))};

template <>
inline constexpr Table of<Item>{
  row(no_key, stored(1, &Item::text).as("text")), row(no_key, stored(2, &Item::of).as("of")),
  row(no_key, stored(3, &Item::is_unlisted).as("is_unlisted"))};

template <>
inline constexpr Table of<Input>{
  row(key("default", by_hand(text), "Its value unless --set gives another. Without one, --set has to."),
      stored(3, &Input::default_value)),
  row(key("description", text, "What it is for."), stored(2, &Input::description)),
  row(no_key, stored(1, &Input::name).as("name")),
  row(no_key, stored(4, &Input::value).as("value"))};

inline constexpr Shape task_id = by_hand([]() -> std::string {
  return R"({"type":["string","number","boolean"],"pattern":"^[^.\\s/][^\\s/]*$"})";
});

template <>
inline constexpr Table of<TaskSpec>{
  row(key("id", task_id, "No whitespace, no / and no leading dot."),
      stored(1, &TaskSpec::id), &TaskOutline::id, unhashed),
  row(title, stored(12, &TaskOptions::title), &TaskOutline::title, unhashed),
  row(key("phase", text, "The id of its phase."), stored(13, &TaskOptions::phase), none, unhashed),
  row(key("prompt task", filled_text, "Work for a worker. #id stands for that dependency's report."),
      stored(2, &TaskSpec::prompt), &TaskOutline::prompt, work(1, "prompt")),
  row(description),
  row(reasoning),
  row(run, stored(3, &TaskSpec::run), &TaskOutline::run, work(2, "run")),
  row(key("deps dependencies depends_on needs", names, "The tasks that have to be done first."),
      stored(4, &TaskSpec::deps), &TaskOutline::deps, work(3, "dep")),
  row(key("for_each", by_hand(names), "A list, or the dependency whose report has an item a line. Each item becomes a task."),
      stored(31, &TaskOptions::for_each), &TaskOutline::for_each, work(15, "for_each")),
  row(validation, stored(14, &TaskOptions::validation), &TaskOutline::validation, checks(9, "", &Plan::checks_of)),
  row(require_review, stored(8, &TaskSpec::require_review), &TaskOutline::require_review, checks(10, "review")),
  row(max_attempts, stored(6, &TaskSpec::max_attempts), &TaskOutline::max_attempts, unhashed),
  row(timeout, stored(5, &TaskSpec::timeout).as("timeout_ms"), &TaskOutline::timeout, unhashed),
  row(key("priority", number<1, 10>, "Higher starts first. Default: 5."),
      stored(7, &TaskSpec::priority), &TaskOutline::priority, unhashed),
  row(worker, stored(18, &TaskOptions::staffing, &Staffing::workers), &TaskOutline::worker, unhashed),
  row(reviewer, stored(19, &TaskOptions::staffing, &Staffing::reviewer), &TaskOutline::reviewer, unhashed),
  row(reviewers, stored(27, &TaskOptions::staffing, &Staffing::reviewers), &TaskOutline::reviewers, unhashed),
  row(env, stored(15, &TaskOptions::env), &TaskOutline::env, work(8, "env", &Plan::env_of)),
  row(context, stored(16, &TaskOptions::context), &TaskOutline::context, work(7, "context", &Plan::context_of)),
  row(key("locks", names, "Names that no two tasks hold at once."),
      stored(17, &TaskOptions::locks), &TaskOutline::locks, unhashed),
  row(sandbox, stored(22, &TaskOptions::sandbox), none, unhashed),
  row(key("agent", by_hand(text), "The executor's role. Default: coder."),
      stored(23, &TaskOptions::agent), &TaskOutline::agent, work(5, "agent")),
  row(budget_usd, stored(25, &TaskOptions::budget_usd), &TaskOutline::budget_usd, unhashed),
  row(protect, stored(20, &TaskOptions::protect), &TaskOutline::protect, unhashed),
  row(may_change, stored(28, &TaskOptions::may_change), &TaskOutline::may_change, checks(12, "may_change", &Plan::may_change_of)),
  row(key("red_until", text, "Its checks have to be red after its work, which lands with this task once they are green."),
      stored(29, &TaskOptions::red_until), &TaskOutline::red_until, work(13, "red_until")),
  row(services, stored(30, &TaskOptions::services), &TaskOutline::services, checks(14, "service", &Plan::services_of)),
  row(key("tools", by_hand(names), "MCP servers for its executor, such as @browser."),
      stored(24, &TaskOptions::tools), &TaskOutline::tools, work(6, "tool")),
  row(key("approve", flag, "Wait for tgrun approve before it lands, or is done."),
      stored(9, &TaskSpec::approve), &TaskOutline::approve, checks(11, "approve")),
  row(key("resources", resources, "What its steps ask of Slurm."),
      stored(26, &TaskOptions::resources), &TaskOutline::resources, unhashed),
  row(key("artifacts", paths, "Ignored products to keep."),
      stored(21, &TaskOptions::artifacts), &TaskOutline::artifacts, work(4, "artifact")),
  row(no_key, stored(32, &TaskOptions::item).as("item"), none, work(16, "item")),
  row(no_key, stored(33, &TaskOptions::prompt_pattern).as("prompt_pattern"), none, unhashed),
  row(no_key, stored(10, &TaskSpec::is_added).as("is_added"), none, unhashed),
  row(no_key, stored(11, &TaskSpec::is_from_model).as("is_from_model"), none, unhashed),
  row(ignored("status state result attempts output error done completed verified verdict evidence cost_usd commit "
              "executor_id reviewer_id created_at updated_at started_at completed_at finished_at"))};

template <>
inline constexpr Table of<Check>{
  row(run, stored(1, &Check::run), none, checks(1, "check")),
  row(key("call", by_hand(text), "A gate that the embedding program has registered."),
      stored(6, &Check::is_callback).as("is_callback"), none, checks(5, "callback")),
  row(key("expect", text, "What the check should show, for the executor and the reviewer."),
      stored(2, &Check::expect), none, checks(2, "expect")),
  row(timeout, stored(3, &Check::timeout).as("timeout_ms"), none, unhashed),
  row(key("must_fail_first", flag, "The check has to be red before the work."),
      stored(4, &Check::must_fail_first), none, checks(3, "must_fail_first")),
  row(key("holdout", by_hand(command), "A folder outside the repository, laid over the tree for this check alone."),
      stored(5, &Check::holdout), none, checks(4, "holdout")),
  row(key("lasting", flag, "Whether it has to stay green after its own task. Default: true."),
      stored(7, &Check::lasting), none, unhashed),
  row(key("report", command, "A JUnit XML file that the check writes, from which its tests are counted."),
      stored(8, &Check::report), none, checks(6, "report")),
  row(no_key, stored(9, &Check::holdout_digest).as("holdout_digest"), none, unhashed),
  row(no_key, stored(10, &Check::is_trial).as("is_trial"), none, unhashed)};

inline constexpr Shape tasks = by_hand([] {
  return either({R"({"type":"array","minItems":1,"items":{"allOf":[{"$ref":"#/definitions/task"},{"$ref":"#/definitions/has_id"}]}})",
                 R"({"type":"object","minProperties":1,"additionalProperties":{"$ref":"#/definitions/task"}})"});
});

inline std::string free_price() { return either({word_of({"free"}), R"({"enum":[0,"0"]})"}); }

template <>
inline constexpr Table of<Plan>{
  row(key("name", text, "The run's name. Default: the file's."), stored(1, &Plan::name), &PlanOutline::name),
  row(key("goal", text, "What the whole plan is for. Executors and reviewers are told."),
      stored(2, &Plan::goal), &PlanOutline::goal),
  row(description),
  row(reasoning),
  row(key("inputs", by_hand([] { return either({map_of(either({defined("input"), R"({"type":"null"})"})), R"({"type":"array","items":{"type":"string"}})"}); }),
          "Values that --set gives. A prompt says ${name}, and a command reads $TGRUN_INPUT_NAME."),
      stored(39, &Plan::inputs)),
  row(key("tasks", tasks, "A list of tasks, or a map by id."), stored(40, &Plan::tasks), &PlanOutline::tasks),
  row(key("phases", by_hand([] { return one_or_more(either({defined("text"), defined("phase")})); }), "The dashboard's lanes."),
      stored(13, &Plan::phases)),
  row(key("workdir", by_hand(command), "Where all steps run, relative to the plan file."),
      stored(3, &Plan::workdir), &PlanOutline::workdir),
  row(max_parallel, stored(4, &Plan::max_parallel), &PlanOutline::max_parallel),
  row(worker, stored(8, &Plan::staffing, &Staffing::workers), &PlanOutline::worker),
  row(reviewer, stored(9, &Plan::staffing, &Staffing::reviewer), &PlanOutline::reviewer),
  row(reviewers, stored(33, &Plan::staffing, &Staffing::reviewers), &PlanOutline::reviewers),
  row(key("workers", by_hand([] { return map_of(defined("worker")); }), "Workers by name."), stored(12, &Plan::workers)),
  row(validation, stored(5, &Plan::validation), &PlanOutline::validation),
  row(require_review, stored(30, &Plan::defaults, &TaskSettings::require_review)),
  row(max_attempts, stored(31, &Plan::defaults, &TaskSettings::max_attempts)),
  row(timeout, stored(32, &Plan::defaults, &TaskSettings::timeout).as("timeout_ms")),
  row(env, stored(6, &Plan::env)),
  row(context, stored(7, &Plan::context)),
  row(key("isolation", one_of<Isolation>, "Whether each attempt has a checkout of its own."),
      stored(14, &Plan::isolation), &PlanOutline::isolation),
  row(sandbox, stored(15, &Plan::sandbox)),
  row(key("memory", by_hand(flag), "Whether the project's memory is read and added to. Default: on."),
      stored(29, &Plan::is_memory_off).as("is_memory_off"), &PlanOutline::memory),
  row(key("setup", Shape{[] { return either({defined("text"), defined("setup")}); }, ByHand(), command.bounds}, "What prepares a checkout."),
      stored(16, &Plan::setup, &Setup::run)),
  row(services, stored(37, &Plan::services), &PlanOutline::services),
  row(protect, stored(19, &Plan::protect)),
  row(may_change, stored(34, &Plan::may_change), &PlanOutline::may_change),
  row(budget_usd, stored(21, &Plan::budget_usd), &PlanOutline::budget_usd),
  row(key("max_wait", duration, "How long a worker may wait for its provider. Default: 6h."),
      stored(22, &Plan::max_wait).as("max_wait_ms")),
  row(key("roles", by_hand([] { return map_of(defined("role")); }), "Roles by name, for a task's agent."),
      stored(23, &Plan::roles)),
  row(key("mcp_servers", by_hand([] { return map_of(defined("server")); }), "MCP servers by name, for a task's tools."),
      stored(24, &Plan::mcp_servers)),
  row(key("prices", by_hand([] { return map_of(either({free_price(), defined("price")})); }), "Prices by model."),
      stored(25, &Plan::prices)),
  row(key("notify", command, "A command that gets an event as JSON when the run ends, a task fails or a person is needed."),
      stored(28, &Plan::notify)),
  row(no_key, stored(10, &Plan::picked, &Staffing::workers).as("picked_worker")),
  row(no_key, stored(11, &Plan::picked, &Staffing::reviewer).as("picked_reviewer")),
  row(no_key, stored(17, &Plan::setup, &Setup::inputs).as("setup_inputs")),
  row(no_key, stored(18, &Plan::setup, &Setup::keep).as("setup_keep")),
  row(no_key, stored(36, &Plan::setup, &Setup::env).as("setup_env")),
  row(no_key, stored(20, &Plan::holdouts).as("holdouts")),
  row(no_key, stored(26, &Plan::denied_commands).as("denied_commands")),
  row(no_key, stored(27, &Plan::allowed_commands).as("allowed_commands")),
  row(no_key, stored(35, &Plan::configs_budget_usd).as("configs_budget_usd")),
  row(no_key, stored(38, &Plan::trials).as("trials")),
  row(ignored("status cost_usd created_at updated_at"))};

template <>
inline constexpr Table of<WorkerSpec>{
  row(key("kind", one_of<WorkerKind>, "What kind of worker it is."), stored(2, &WorkerSpec::kind)),
  row(run, stored(3, &WorkerSpec::run)),
  row(key("model", command, "The model's name."), stored(4, &WorkerSpec::model)),
  row(key("effort", command, "How hard the model reasons, in its provider's own word, such as low or high."),
      stored(5, &WorkerSpec::effort)),
  row(args, stored(6, &WorkerSpec::args)),
  row(env, stored(7, &WorkerSpec::env)),
  row(max_parallel, stored(8, &WorkerSpec::max_parallel)),
  row(key("idle_timeout", duration, "How long it may be silent."), stored(9, &WorkerSpec::idle_timeout).as("idle_timeout_ms")),
  row(key("price", by_hand([] { return either({free_price(), word_of({"reported"}), defined("price")}); }),
          "free, reported, or dollars for a million tokens."),
      stored(10, &WorkerSpec::price)),
  row(key("billing", by_hand([] { return word_of({"api", "subscription"}); }),
          "A subscription is given no API key, and its cost is notional."),
      stored(12, &WorkerSpec::is_subscription).as("is_subscription")),
  row(key("fallback", by_hand(text), "The worker that takes over while its provider turns this one away."),
      stored(13, &WorkerSpec::fallback)),
  row(key("base_url", by_hand(command), "The address of the provider's API."), stored(14, &WorkerSpec::base_url)),
  row(key("api_key_env", command, "The variable that holds the key."), stored(15, &WorkerSpec::api_key_env)),
  row(key("max_turns", number<1, 100'000'000>, "Calls of the model in one step. Default: 100."), stored(16, &WorkerSpec::max_turns)),
  row(key("max_tokens", number<1, 100'000'000>, "The longest reply."), stored(17, &WorkerSpec::max_tokens)),
  row(key("context_tokens", number<1000, 100'000'000>, "The model's context. Default: 128,000."),
      stored(18, &WorkerSpec::context_tokens)),
  row(key("api", one_of<OpenAiApi>, "Which of OpenAI's APIs. Default: responses at api.openai.com, and chat elsewhere."),
      stored(19, &WorkerSpec::api)),
  row(key("request", by_hand([]() -> std::string { return R"({"type":"object"})"; }),
          "Further fields for each request to the model, such as temperature."),
      stored(20, &WorkerSpec::request)),
  row(no_key, stored(1, &WorkerSpec::name).as("name")),
  row(no_key, stored(11, &WorkerSpec::reports_cost).as("reports_cost"))};

template <>
inline constexpr Table of<Price>{
  row(key("input", dollars, "For a million tokens of input."), stored(1, &Price::input)),
  row(key("cached", dollars, "For a million tokens read from the cache."), stored(2, &Price::cached)),
  row(key("cache_write", dollars, "For a million tokens written to the cache."), stored(3, &Price::cache_write)),
  row(key("output", dollars, "For a million tokens of output."), stored(4, &Price::output))};

template <>
inline constexpr Table of<AgentRole>{
  row(key("instructions", text, "What its worker is told."), stored(2, &AgentRole::instructions)),
  row(key("tools", by_hand([] { return one_or_more(word_of({"read", "write", "exec"})); }), "What its worker may do.")),
  row(no_key, stored(1, &AgentRole::name).as("name")),
  row(no_key, stored(3, &AgentRole::can, &Abilities::write).as("write")),
  row(no_key, stored(4, &AgentRole::can, &Abilities::exec).as("exec"))};

template <>
inline constexpr Table of<McpServer>{
  row(key("command", by_hand(names), "The server's program."), stored(2, &McpServer::argv).as("argv")),
  row(args),
  row(run),
  row(env, stored(3, &McpServer::env)),
  row(key("tools", names, "The only tools that may be used."), stored(4, &McpServer::tools)),
  row(key("ask", names, "The tools whose calls wait for tgrun approve."), stored(5, &McpServer::ask)),
  row(no_key, stored(1, &McpServer::name).as("name")),
  row(no_key, stored(6, &McpServer::is_callback).as("is_callback"))};

template <>
inline constexpr Table of<Phase>{
  row(key("id", filled_text, "A unique name."), stored(1, &Phase::id)),
  row(title, stored(2, &Phase::title)),
  row(description)};

template <>
inline constexpr Table of<Setup>{
  row(run, stored(1, &Setup::run)),
  row(key("inputs", paths, "The files whose change makes the setup run again."), stored(2, &Setup::inputs)),
  row(key("keep", paths, "The ignored paths that outlast a reset."), stored(3, &Setup::keep)),
  row(key("env", variables, "Variables for the setup alone, such as a registry's token."), stored(4, &Setup::env))};

template <>
inline constexpr Table of<SandboxSpec>{
  row(key("mode", by_hand([] { return defined("mode"); }), "auto, required or off."), stored(1, &SandboxSpec::mode)),
  row(key("writable", by_hand(names), "Further paths that steps may write to."), stored(2, &SandboxSpec::writable)),
  row(key("readable", by_hand(names), "Further paths that steps may read."), stored(5, &SandboxSpec::readable)),
  row(key("allow", by_hand(names), "Further hosts that steps may reach: host, *.host, host:port or localhost:port."),
      stored(6, &SandboxSpec::allow)),
  row(key("variables", by_hand(names), "Further variables that steps inherit. A name may have a *."),
      stored(7, &SandboxSpec::variables)),
  row(key("network", by_hand(flag), "true opens all of it, and false closes all but a worker's provider."),
      stored(3, &SandboxSpec::offline).as("offline")),
  row(no_key, stored(4, &SandboxSpec::is_online).as("is_online"))};

template <>
inline constexpr Table of<Variable>{
  row(no_key, stored(1, &Variable::name).as("name")), row(no_key, stored(2, &Variable::value).as("value"))};

template <>
inline constexpr Table of<ModelPrice>{
  row(no_key, stored(1, &ModelPrice::model).as("model")), row(no_key, stored(2, &ModelPrice::price).as("price"))};

// Maps that are neither stored nor in the schema.

/// What `tgrun add` takes. These settings are for the added tasks alone.
inline constexpr auto addition = std::to_array<Key>({
    {"name"}, {"goal"}, {"description"}, {"reasoning"}, {"tasks"}, {"phases"}, {"worker"}, {"reviewer"}, {"reviewers"},
    {"workers"}, {"require_review"}, {"max_attempts"}, {"timeout"}, {"roles"}, {"mcp_servers"}});

inline constexpr auto config = std::to_array<Key>({
    {"worker"}, {"reviewer"}, {"reviewers"}, {"workers"}, {"policy"}, {"roles"}, {"mcp_servers"}, {"prices"}, {"ask"}, {"memory"},
    {"budget_usd"}, {"sandbox"}});
inline constexpr auto policy = std::to_array<Key>({{"deny"}, {"allow"}});
inline constexpr auto call = std::to_array<Key>({{"cmd"}, {"args"}});
inline constexpr auto envelope = std::to_array<Key>({{"graph"}});
// clang-format on

}  // namespace tgrun::keys
