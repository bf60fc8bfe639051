#pragma once

#include <algorithm>
#include <array>

#include "cli/command.hpp"
#include "messages/steering.hpp"

namespace tgrun::cli {

/// Gives the exit status. An error is printed, and its kind gives that.
using Command = Result<int>(Invocation& call);

struct Verb {
  const char* name;
  Command* run;
  const char* help;

  /// What it takes, without the variables. Nothing of it runs.
  [[nodiscard]] Arguments arguments() const {
    Arguments taken;
    Invocation call([&](const Arguments& arguments) {
      taken = arguments;
      return bad_input("");
    });
    std::ignore = run(call);
    for (Argument& argument : taken) argument.target = {};
    return taken;
  }
};

// Each is in the file of its name.
Command run_command, do_command, plan_command, init_command, import_command, validate_command, graph_command,
    list_command, status_command, show_command, logs_command, result_command, wait_command, ps_command,
    dash_command, resume_command, retry_command, drop_command, rebase_command, add_command, submit_command,
    answer_command, diff_command, apply_command, verify_command, pr_command, restore_command, replay_command,
    memory_command, prune_command, doctor_command, mcp_command, skill_command, schema_command,
    completion_command, manual_command, agent_command, tools_command;
Result<int> steer_command(Steering::Verb verb, Invocation& call);

/// A verb that is one steering, with its task and text taken straight from the arguments.
template <Steering::Verb verb>
Result<int> steer_with(Invocation& call) {
  return steer_command(verb, call);
}

/// In the order of `tgrun --help`.
inline constexpr auto verbs = std::to_array<Verb>({
    {"run", run_command, "Run a plan, or go on with its unfinished run (also: tgrun PLAN)"},
    {"do", do_command, "Carry out a goal: as one verified task, or by a plan that you approve"},
    {"plan", plan_command, "Have a worker write the plan for a goal"},
    {"init", init_command, "Write a first plan that fits this repository"},
    {"import", import_command, "Print a plan made of a Task Master, Beads or Spec Kit list"},
    {"validate", validate_command, "Check a plan, and report all its errors"},
    {"graph", graph_command, "Print a plan's graph"},
    {"list", list_command, "List the runs, newest first"},
    {"status", status_command, "Show a run and its tasks"},
    {"show", show_command, "Show a task, with the evidence of each attempt"},
    {"logs", logs_command, "Print all that a task's steps printed"},
    {"result", result_command, "Print a task's report, by default the final tasks'"},
    {"wait", wait_command, "Watch a run until it ends, and exit with its status"},
    {"ps", ps_command, "Show the live runs with their executors, gates and reviewers"},
    {"dash", dash_command, "Serve the dashboard, or export a run as one page"},
    {"cancel", steer_with<Steering::Verb::cancel>, "Stop a live run, or one task and its processes"},
    {"pause", steer_with<Steering::Verb::pause>, "Let running steps finish, and start no other"},
    {"resume", resume_command, "Go on with a paused or stopped run; failed tasks get fresh attempts"},
    {"retry", retry_command, "Do one task again, and all that depends on it"},
    {"skip", steer_with<Steering::Verb::skip>, "Set a task aside, and all that depends on it"},
    {"drop", drop_command,
     "Take a task's work off the branch, with its dependants', and gate the rest again"},
    {"rebase", rebase_command, "Move a run's work onto your branch as it is now, and gate it there"},
    {"add", add_command, "Add tasks to a run"},
    {"submit", submit_command, "Hand a task that you did yourself to its gate and its reviewer"},
    {"answer", answer_command, "Answer the question that a task has asked, and go on with it"},
    {"approve", steer_with<Steering::Verb::approve>, "Let a task that waits for you go on"},
    {"reject", steer_with<Steering::Verb::reject>, "Send a task that waits for you back, with the reason"},
    {"diff", diff_command, "Print what a run, or one task, changed"},
    {"apply", apply_command, "Bring a run's work into your checkout, or onto a branch"},
    {"verify", verify_command, "Hold each done task's commit against the log, and run its gate again"},
    {"pr", pr_command, "Push a run's work, and open or update its pull request"},
    {"restore", restore_command, "Put the working directory back to how it was before a task"},
    {"replay", replay_command, "Check an event log, and show the state that it gives"},
    {"memory", memory_command, "List, search and forget what this project has learned"},
    {"prune", prune_command, "Remove old runs"},
    {"doctor", doctor_command, "Check this machine, and with a plan its setup and gates, spending nothing"},
    {"mcp", mcp_command, "Serve tgrun to an agent, over MCP on the standard streams"},
    {"skill", skill_command, "Print or install a SKILL.md that teaches an agent to use tgrun"},
    {"schema", schema_command, "Print the plan's JSON Schema, for editors"},
    {"completion", completion_command, "Print a completion script for bash or zsh"},
    {"manual", manual_command, "Print the man page"},
    {"agent", agent_command, "Run the built-in agent on the task in standard input"},
    {"tools", tools_command, "Serve a worker its tools; the engine starts this"},
});

/// `run` may be left out, so any other word means that.
[[nodiscard]] inline const Verb& verb_named(std::string_view word) {
  const auto* verb = std::ranges::find(verbs, word, &Verb::name);
  return verb == verbs.end() ? verbs.front() : *verb;
}

}  // namespace tgrun::cli
