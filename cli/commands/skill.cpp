#include <fstream>

#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/environment.hpp"

namespace tgrun::cli {
namespace {

constexpr std::string_view skill_mark =
    "<!-- `tgrun skill --install` replaces this file for as long as this line is in it. -->\n";

constexpr std::string_view skill_text = R"(---
name: tgrun
description: Run work as a graph of tasks with tgrun, in parallel and with each task checked. Use it when a job splits into about five or more independent tasks, or when the user asks for tgrun.
---

# tgrun

tgrun gives each task of a plan to a fresh worker, runs the task's checks itself, and asks an independent reviewer.

## When a graph pays

It pays from about five tasks that are really independent: they change different files, or answer different questions.
It does not pay for a small change, for steps that each need the one before, or while you are still finding out what to do.
Each task costs a worker and a reviewer that start from nothing, so do such work yourself.

## The plan

```yaml
name: comma-lists
goal: Lists may end with a comma.
tasks:
  - id: parser
    prompt: In src/parser.c, accept a trailing comma in lists. Add a case to tests/parser_test.c.
    validation: [{run: make test, expect: a list with a trailing comma is tested}]
  - id: manual
    deps: [parser]
    prompt: "Describe the new syntax in docs/lists.md. The parser's author reports: #parser"
  - id: package
    deps: [manual]
    run: make dist
```

- A task has an `id`, and a `prompt` for a worker or a `run` for the shell. `deps` names the tasks whose results it needs.
- Under `validation`, the engine runs each `run`, and the reviewer judges each `expect`. Give every task that changes files a command that fails unless the work is right.
- `services: {db: {run: COMMAND, ready: COMMAND}}` starts a server beside each worker and check.
- For the same change in many files, write one task with `for_each`: a list, or the id of a dependency that prints an item a line. Its prompt says `${item}`, and its commands read `"$TGRUN_ITEM"`.
- `tgrun init --template bug`, `feature`, `migrate` or `review` writes a ready plan, and prints the command that runs it.
- `agent: researcher` only reads, and its report is its work. `approve: true` waits for a person. `tgrun schema` prints all keys.
- **Each prompt has to stand alone.** Its worker sees nothing of your conversation, so give the goal, the files, and what must not change. `#id` stands for that dependency's report; put such a prompt in quotes.

## Running it

**Write a large plan to a file first**, so that you can mend one line and the run goes on where it was.

```sh
tgrun validate plan.yaml --from-model
tgrun run plan.yaml --from-model --worker NAME   # the worker that the user chose; --detach for a long run
tgrun status; tgrun show TASK; tgrun result
```

With the MCP server, call `run` with the `file`, or build a small plan with `plan` and `create_task` and then call `run`.
A plan's `inputs` get their values from `--set NAME=VALUE`, or from the `inputs` of `run`. Other values are another run.
A task with `for_each` is one row of `status`. `show` of it lists its items, and `retry` of it tries the failed ones again.
In a git repository the work lands on the branch `tgrun/<run>`, and `tgrun apply` brings it into the user's files.

## You never declare a task done

Only its checks and its reviewer do. Tell the user what `tgrun status` says, failures included. If a task fails, read
`tgrun show TASK` and retry it with a note. Never weaken a check to make it pass, and leave `tgrun approve`, `drop`,
`rebase` and `pr` to the user.
A task may stop to ask a question. Put it to the user, unless you know the answer: `tgrun answer TASK TEXT --from-model`.

)";

/// claude reads the first folder, and the other three the second.
Result<std::vector<std::string>> install_skill(const std::string& text, bool in_project) {
  const Path root = in_project ? std::filesystem::current_path() : Path(own_variable("HOME").value_or(""));
  if (root.empty()) return bad_input("HOME is not set");
  std::vector<std::string> files{root / ".claude/skills/tgrun/SKILL.md",
                                 root / ".agents/skills/tgrun/SKILL.md"};
  for (const std::string& file : files) {
    if (path_exists(file) && !TGRUN_TRY(read_file(file)).contains(trim(skill_mark)))
      return bad_input(
          fmt::format("{} is not tgrun's own, so nothing is installed. Move it away first.", file));
  }
  for (const std::string& file : files) {
    std::error_code error;
    create_directories(Path(file).parent_path(), error);
    if (!(std::ofstream(file) << text << std::flush)) return cannot_go_on(errno_message("write", file));
  }
  return files;
}

}  // namespace

Result<int> skill_command(Invocation& call) {
  bool in_home = false;
  bool in_project = false;
  const Arguments arguments{
      {"--install", &in_home, "Install it for claude, codex, gemini and opencode, in your home folder"},
      {"--project", &in_project, "Install it in this directory instead"},
      call.json_flag()};
  TGRUN_TRY(call.parse(arguments));

  const std::string text = std::string(skill_text).append(skill_mark);
  const auto files =
      in_home || in_project ? TGRUN_TRY(install_skill(text, in_project)) : std::vector<std::string>();
  if (call.wants_json()) {
    print_json({{"skill", text}, {"files", files | std::views::transform(repair_utf8)}});
  } else if (files.empty()) {
    print_data(text);
  }
  for (const std::string& file : files) print_note(fmt::format("Wrote {}\n", file));
  return exit_status::ok;
}

}  // namespace tgrun::cli
