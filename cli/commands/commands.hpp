#pragma once

#include <array>
#include <memory>

#include "cli/command.hpp"

namespace tgrun::cli {

std::unique_ptr<Command> run_command();
std::unique_ptr<Command> validate_command();
std::unique_ptr<Command> graph_command();
std::unique_ptr<Command> list_command();
std::unique_ptr<Command> status_command();
std::unique_ptr<Command> show_command();
std::unique_ptr<Command> logs_command();
std::unique_ptr<Command> result_command();
std::unique_ptr<Command> resume_command();
std::unique_ptr<Command> retry_command();
std::unique_ptr<Command> restore_command();
std::unique_ptr<Command> diff_command();
std::unique_ptr<Command> apply_command();
std::unique_ptr<Command> verify_command();
std::unique_ptr<Command> replay_command();
std::unique_ptr<Command> prune_command();
std::unique_ptr<Command> doctor_command();
std::unique_ptr<Command> agent_command();
std::unique_ptr<Command> init_command();
std::unique_ptr<Command> import_command();
std::unique_ptr<Command> schema_command();
std::unique_ptr<Command> completion_command();
std::unique_ptr<Command> wait_command();
std::unique_ptr<Command> ps_command();
std::unique_ptr<Command> dash_command();
std::unique_ptr<Command> cancel_command();
std::unique_ptr<Command> pause_command();
std::unique_ptr<Command> skip_command();
std::unique_ptr<Command> add_command();
std::unique_ptr<Command> answer_command();
std::unique_ptr<Command> approve_command();
std::unique_ptr<Command> reject_command();
std::unique_ptr<Command> submit_command();
std::unique_ptr<Command> do_command();
std::unique_ptr<Command> plan_command();
std::unique_ptr<Command> mcp_command();
std::unique_ptr<Command> skill_command();
std::unique_ptr<Command> memory_command();
std::unique_ptr<Command> tools_command();
std::unique_ptr<Command> manual_command();

struct Verb {
  const char* name;
  const char* help;
  std::unique_ptr<Command> (*make)();
};

inline constexpr auto verbs = std::to_array<Verb>({
    {"run", "Run a plan, or go on with its unfinished run (also: tgrun PLAN)", run_command},
    {"do", "Carry out a goal: as one verified task, or by a plan that you approve", do_command},
    {"plan", "Have a worker write the plan for a goal", plan_command},
    {"init", "Write a first plan that fits this repository", init_command},
    {"import", "Print a plan made of a Task Master, Beads or Spec Kit list", import_command},
    {"validate", "Check a plan, and report all its errors", validate_command},
    {"graph", "Print a plan's graph", graph_command},
    {"list", "List the runs, newest first", list_command},
    {"status", "Show a run and its tasks", status_command},
    {"show", "Show a task, with the evidence of each attempt", show_command},
    {"logs", "Print all that a task's steps printed", logs_command},
    {"result", "Print a task's report, by default the final tasks'", result_command},
    {"wait", "Watch a run until it ends, and exit with its status", wait_command},
    {"ps", "Show the live runs with their executors, gates and reviewers", ps_command},
    {"dash", "Serve the dashboard, or export a run as one page", dash_command},
    {"cancel", "Stop a live run, or one task and its processes", cancel_command},
    {"pause", "Let running steps finish, and start no other", pause_command},
    {"resume", "Go on with a paused or stopped run; failed tasks get fresh attempts", resume_command},
    {"retry", "Do one task again, and all that depends on it", retry_command},
    {"skip", "Set a task aside, and all that depends on it", skip_command},
    {"add", "Add tasks to a run", add_command},
    {"submit", "Hand a task that you did yourself to its gate and its reviewer", submit_command},
    {"answer", "Answer the question that a task has asked, and go on with it", answer_command},
    {"approve", "Let a task that waits for you go on", approve_command},
    {"reject", "Send a task that waits for you back, with the reason", reject_command},
    {"diff", "Print what a run, or one task, changed", diff_command},
    {"apply", "Bring a run's work into your checkout, or onto a new branch", apply_command},
    {"verify", "Hold each done task's commit against the log, and run its gate again", verify_command},
    {"restore", "Put the working directory back to how it was before a task", restore_command},
    {"replay", "Check an event log, and show the state that it gives", replay_command},
    {"memory", "List, search and forget what this project has learned", memory_command},
    {"prune", "Remove old runs", prune_command},
    {"doctor", "Check this machine, and with a plan its setup and gates, spending nothing", doctor_command},
    {"mcp", "Serve tgrun to an agent, over MCP on the standard streams", mcp_command},
    {"skill", "Print or install a SKILL.md that teaches an agent to use tgrun", skill_command},
    {"schema", "Print the plan's JSON Schema, for editors", schema_command},
    {"completion", "Print a completion script for bash or zsh", completion_command},
    {"manual", "Print the man page", manual_command},
    {"agent", "Run the built-in agent on the task in standard input", agent_command},
    {"tools", "Serve a worker its tools; the engine starts this", tools_command},
});

}  // namespace tgrun::cli
