#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "cli/command.hpp"
#include "messages/steering.hpp"

namespace tgrun::cli {

/// Gives the exit status. An error is printed, and its kind gives that.
using Command = Result<int>(Invocation& call);

struct Verb {
  const char* purpose;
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
Command quickstart_command, run_command, do_command, plan_command, init_command, import_command,
    validate_command, graph_command, list_command, status_command, show_command, logs_command, result_command,
    wait_command, ps_command, dash_command, resume_command, retry_command, drop_command, rebase_command,
    add_command, submit_command, answer_command, diff_command, apply_command, verify_command, pr_command,
    restore_command, replay_command, memory_command, prune_command, doctor_command, mcp_command,
    skill_command, schema_command, completion_command, manual_command, agent_command, tools_command;
Result<int> steer_command(Steering::Verb verb, Invocation& call);

/// A verb that is one steering, with its task and text taken straight from the arguments.
template <Steering::Verb verb>
Result<int> steer_with(Invocation& call) {
  return steer_command(verb, call);
}

/// The headings of `tgrun --help` and of the man page.
namespace purpose {
inline constexpr const char* common = "Common commands";
inline constexpr const char* planning = "Write a plan";
inline constexpr const char* watching = "Watch a run, and read its evidence";
inline constexpr const char* steering = "Steer a run";
inline constexpr const char* correcting = "Correct and check finished work";
inline constexpr const char* upkeep = "Look after the store";
inline constexpr const char* agents = "For agents";
inline constexpr const char* setup = "For your editor and shell";
}  // namespace purpose

/// In the order of `tgrun --help`. Those of one purpose stand together.
inline constexpr auto verbs = std::to_array<Verb>({
    {purpose::common, "quickstart", quickstart_command,
     "Run an example in a repository of its own; it needs no agent and no key"},
    {purpose::common, "init", init_command, "Write a first plan that fits this repository"},
    {purpose::common, "doctor", doctor_command,
     "Check this machine, and try a plan's setup and checks, spending nothing"},
    {purpose::common, "run", run_command, "Run a plan, or go on with its unfinished run (also: tgrun PLAN)"},
    {purpose::common, "do", do_command,
     "Carry out a goal: as one verified task, or by a plan that you approve"},
    {purpose::common, "status", status_command,
     "Show a run: what needs you, what is ready, and what it cost"},
    {purpose::common, "diff", diff_command, "Print what a run, or one task, changed"},
    {purpose::common, "apply", apply_command, "Bring a run's work into your checkout, or onto a branch"},
    {purpose::common, "pr", pr_command, "Push a run's work, and open or update its pull request"},
    {purpose::planning, "plan", plan_command, "Have a worker write the plan for a goal"},
    {purpose::planning, "import", import_command,
     "Print a plan made of a Task Master, Beads or Spec Kit list"},
    {purpose::planning, "validate", validate_command, "Check a plan, and report all its errors"},
    {purpose::planning, "graph", graph_command, "Print a plan's graph"},
    {purpose::watching, "wait", wait_command, "Watch a run until it ends, and exit with its status"},
    {purpose::watching, "dash", dash_command, "Serve the dashboard, or export a run as one page"},
    {purpose::watching, "show", show_command, "Show a task, with the evidence of each attempt"},
    {purpose::watching, "logs", logs_command, "Print all that a task's steps printed"},
    {purpose::watching, "result", result_command, "Print a task's report, by default the final tasks'"},
    {purpose::watching, "list", list_command, "List the runs, newest first"},
    {purpose::watching, "ps", ps_command, "Show the live runs, and the steps that each is running"},
    {purpose::steering, "answer", answer_command,
     "Answer the question that a task has asked, and go on with it"},
    {purpose::steering, "approve", steer_with<Steering::Verb::approve>,
     "Let a task that waits for you go on"},
    {purpose::steering, "reject", steer_with<Steering::Verb::reject>,
     "Send a task that waits for you back, with the reason"},
    {purpose::steering, "retry", retry_command, "Do one task again, and all that depends on it"},
    {purpose::steering, "resume", resume_command,
     "Go on with a paused or stopped run; failed tasks get fresh attempts"},
    {purpose::steering, "pause", steer_with<Steering::Verb::pause>,
     "Let running steps finish, and start no other"},
    {purpose::steering, "cancel", steer_with<Steering::Verb::cancel>,
     "Stop a live run, or one task and its processes"},
    {purpose::steering, "skip", steer_with<Steering::Verb::skip>,
     "Set a task aside, and all that depends on it"},
    {purpose::steering, "add", add_command, "Add tasks to a run"},
    {purpose::steering, "submit", submit_command,
     "Hand a task that you did yourself to its checks and its reviewer"},
    {purpose::correcting, "drop", drop_command,
     "Take a task and its dependants off the branch, and check the rest again"},
    {purpose::correcting, "rebase", rebase_command,
     "Move a run's work onto your branch as it is now, and check it there"},
    {purpose::correcting, "verify", verify_command,
     "Hold each done task's commit against the log, and run its checks again"},
    {purpose::correcting, "restore", restore_command,
     "Put the working directory back to how it was before a task"},
    {purpose::upkeep, "memory", memory_command, "List, search and forget what this project has learned"},
    {purpose::upkeep, "prune", prune_command, "Remove old runs"},
    {purpose::upkeep, "replay", replay_command, "Check an event log, and show the state that it gives"},
    {purpose::agents, "mcp", mcp_command, "Serve tgrun to an agent, over MCP on the standard streams"},
    {purpose::agents, "skill", skill_command,
     "Print or install a SKILL.md that teaches an agent to use tgrun"},
    {purpose::agents, "agent", agent_command, "Run the built-in agent on the task in standard input"},
    {purpose::agents, "tools", tools_command, "Serve a worker its tools; the engine starts this"},
    {purpose::setup, "schema", schema_command, "Print the plan's JSON Schema, for editors"},
    {purpose::setup, "completion", completion_command, "Print a completion script for bash or zsh"},
    {purpose::setup, "manual", manual_command, "Print the man page"},
});

/// `run` may be left out, so any other word means that.
[[nodiscard]] inline const Verb& verb_named(std::string_view word) {
  const auto* verb = std::ranges::find(verbs, word, &Verb::name);
  return *(verb == verbs.end() ? std::ranges::find(verbs, std::string_view("run"), &Verb::name) : verb);
}

}  // namespace tgrun::cli
