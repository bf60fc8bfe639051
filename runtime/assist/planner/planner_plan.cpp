#include "runtime/assist/planner/planner_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/assist/planner/project_commands.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/loader/guard_reader.hpp"
#include "runtime/machine/loader/trials.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/own_programs.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

constexpr std::string_view planner_rules =
    R"(You are the planner. Do not do the work above. Read what you need of the working directory, and make a plan by which other
workers will do it.

- Make small tasks that are independent of each other. They run side by side, so two should not edit the same file. Give a
  task a dependency only where it needs that one's result.
- A worker sees the goal, its own prompt and the reports of its dependencies, but nothing that you have read, so each
  prompt has to stand alone. `#id` in a prompt stands for that dependency's report.
- Give each task that changes files a check that can be run: a command under `validation` that fails unless the work is right.
  Name only commands that work in this project. A reviewer judges what `expect` says.
- A task that only finds something out has `agent: researcher`, and its report is its work.
- What the final tasks report is the user's answer. If the goal asks a question, end with one researcher that answers it
  and names its sources.

A task may also have:
- `title`: a short line for people, which becomes its commit's subject.
- `locks`: names, such as a port or a database, that no two tasks hold at once.
- `services`: servers that its worker and its checks need, as in `{db: {run: COMMAND, ready: COMMAND}}`. Each step
  gets its own. They have to start before the work too, so a server that the task is to write belongs in its check.
- `approve: true`: a person has to agree before its work counts. Only for what is hard to undo.
- `may_change`: patterns of the existing tests, test scripts or runner settings that its work has to change, as a rename
  does. Any task may add tests, but has to pass the others as it found them. Name as few as you can.
- `protect`: patterns of other paths that it may not change, such as a public interface. Only in a git repository.
- `red_until: ID`: it only writes tests, which are red until the task ID makes them pass. Only in a git repository.
- `lasting: false` in a check: a later task is meant to undo what it checks. All other checks must hold to the end.
- `must_fail_first: true` in a check: the check has to be red before the work, as a bug's existing test is. Never with `red_until`.
- `for_each`: a list of items, or the id of one of its `deps` whose report has an item on each line and nothing else. The task
  is then done once for each item, each time with its own worker, checks, review and commit. Its prompt and title say `${item}`.
  A command reads `"$TGRUN_ITEM"` instead. A task that depends on it waits for all the items, and gets their reports.

A plan has this shape:

```yaml
name: short-name
tasks:
  - id: parser
    title: Accept a trailing comma in lists
    prompt: In src/parser.c, accept a trailing comma in lists. Add a case to tests/parser_test.c.
    validation: [{run: make test, expect: a list with a trailing comma is tested}]
  - id: manual
    deps: [parser]
    prompt: "Describe the new syntax in docs/lists.md. The parser's author reports: #parser"
```

Four kinds of goal come up often. Where the goal is one of them, start from its shape:
- A bug: one task adds a test that shows it, and has the test command as its check and `red_until: fix`. The task `fix`
  depends on it, and removes the cause.
- A feature: the same pair of tests and code for each independent part. If its interface is still open, a researcher settles
  that first, and both depend on its report.
- A review of a branch: a task with a command under `run`, in place of a prompt, prints the diff, as `git diff main...HEAD`
  does. A researcher, which can run no command, gets that report and lists its findings with file and line. No task changes a file.
- The same change in many files: never write a task for each. Let a command list them, and use `for_each` with a check of that
  one file. Put the project's tests under a `validation` beside `tasks`, which holds for every task and is run far less often
  than each item's own. What all the items need, such as a helper, is a task before them.

```yaml
  - {id: files, run: "git ls-files 'src/*.js'"}
  - id: port
    deps: [files]
    for_each: files
    title: Port ${item} to TypeScript
    prompt: Port ${item} to TypeScript, and change no other file.
    validation: [{run: 'npx tsc --noEmit "${TGRUN_ITEM%.js}.ts"'}]
```

)";

std::string instructions_for(const PlannerBrief& brief) {
  const LoadOptions& options = brief.options;
  const auto& tools = options.bounds->tools;
  std::string text(planner_rules);
  text += tools.empty()
              ? "No task may have `tools`.\n"
              : fmt::format("Under `tools`, a task that needs them may have: {}.\n", fmt::join(tools, ", "));
  if (!repository_around(options.directory)) {
    text +=
        "All tasks work in this one folder, which is in no git repository. So one task writes both a test "
        "and its code.\n";
  } else if (const std::string setup = choose_setup(brief.setup, options.directory, brief.gate);
             setup.empty()) {
    text += "Each task works in a fresh checkout, without the files that git ignores.";
    text += brief.setup.empty() ? " A plan's `setup` command can make those.\n" : "\n";
  } else {
    text += fmt::format(
        "Each task works in a fresh checkout, without the files that git ignores. {}, this prepares it: {}\n",
        brief.setup.empty() ? "Unless the plan has another `setup` command" : "As the user wants", setup);
  }
  if (const ProjectCommands usual = find_project_commands(options.directory, brief.gate);
      !usual.check.empty())
    text += fmt::format("This looks like a {} project, whose tests usually run with: {}\n", usual.toolchain,
                        usual.check);
  if (!brief.gate.empty()) {
    text += fmt::format(
        "The user's own check has to pass once all the work is done. A last task is added for it, so "
        "make none yourself. No task may have `may_change` or `red_until`, so one task writes both a test "
        "and its code. It is: {}\n",
        brief.gate);
  }
  return text;
}

/// The next attempt is a fresh worker, so the feedback has to hold the draft that it is about.
std::string gate_for(const PlannerBrief& brief, const Path& program) {
  return fmt::format(R"(draft={}; test -s "$draft" || draft="$TGRUN_OUTPUTS/{}"
cat "$draft" 2>/dev/null | {} validate - {} || {{ echo 'The draft was:'; cat "$draft" 2>/dev/null; exit 1; }})",
                     shell_word(brief.draft.native()), planner_task, shell_word(program.native()),
                     fmt::join(brief.flags | std::views::transform(shell_word), " "));
}

McpServer draft_server(const PlannerBrief& brief, const Path& program) {
  McpServer server{
      .name = "tgrun",
      .argv = {program, "tools", "draft", "--draft=" + brief.draft.native(), "-C", brief.options.directory}};
  server.argv.insert(server.argv.end(), brief.flags.begin(), brief.flags.end());
  // The config has to be found, and not every CLI passes its variables on.
  for (const char* name : {"HOME", "XDG_CONFIG_HOME"}) {
    if (own_variable(name)) server.env.push_back({name, fmt::format("${{{}}}", name)});
  }
  return server;
}

}  // namespace

Result<Plan> planner_plan(const PlannerBrief& brief) {
  constexpr std::uint32_t max_drafts = 3;
  const Path program = TGRUN_TRY(tgrun_program());
  LoadOptions options{
      .directory = brief.options.directory, .config = brief.options.config, .picked = {brief.planners}};
  replace_named(options.config.roles, {"planner", instructions_for(brief)});

  const PlanOutline outline{
      .name = "planning: " + headline(trim(brief.goal), 60),
      .isolation = Isolation::shared,
      .tasks = {{.id = planner_task, .prompt = brief.goal, .agent = "planner", .max_attempts = max_drafts}}};
  LoadedPlan loaded = TGRUN_TRY(make_plan(outline, options));
  if (!loaded.plan) return bad_input(loaded.diagnostics.all().begin()->message);

  Plan& plan = *loaded.plan;
  plan.sandbox.mode = SandboxSpec::Mode::required;
  plan.sandbox.writable.push_back(brief.draft.parent_path());
  // Its gate and its server check each draft under the user's config.
  plan.sandbox.readable.push_back(program);
  if (path_exists(config_file())) plan.sandbox.readable.push_back(config_file());
  plan.mcp_servers = {draft_server(brief, program)};
  TaskSpec& task = plan.tasks.front();
  task.require_review = false;
  TaskOptions& own = task.options.edit();
  own.tools = {plan.mcp_servers.front().name};
  if (brief.tries_gate && !brief.gate.empty()) {
    own.validation = {{.run = brief.gate}};
    plan.trials = choose_trials(plan);
  }
  own.validation = {{.run = gate_for(brief, program)}};
  own.env = planner_variables();
  return std::move(plan);
}

}  // namespace tgrun
