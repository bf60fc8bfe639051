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

struct Verb {
  const char* name;
  const char* help;
  std::unique_ptr<Command> (*make)();
};

inline constexpr auto verbs = std::to_array<Verb>({
    {"run", "Run a plan, or go on with its unfinished run (also: tgrun PLAN)", run_command},
    {"validate", "Check a plan, and report all its errors", validate_command},
    {"graph", "Print a plan's graph", graph_command},
    {"list", "List the runs, newest first", list_command},
    {"status", "Show a run and its tasks", status_command},
    {"show", "Show a task, with the evidence of each attempt", show_command},
    {"logs", "Print all that a task's steps printed", logs_command},
    {"result", "Print a task's report, by default the final tasks'", result_command},
    {"resume", "Go on with a run; failed tasks get fresh attempts", resume_command},
    {"retry", "Do one task again, and all that depends on it", retry_command},
    {"diff", "Print what a run, or one task, changed", diff_command},
    {"apply", "Bring a run's work into your checkout, or onto a new branch", apply_command},
    {"verify", "Hold each done task's commit against the log, and run its gate again", verify_command},
    {"restore", "Put the working directory back to how it was before a task", restore_command},
    {"replay", "Check an event log, and show the state that it gives", replay_command},
    {"prune", "Remove old runs", prune_command},
    {"doctor", "Check this machine, and with a plan its setup and gates, spending nothing", doctor_command},
    {"agent", "Run the built-in agent on the task in standard input", agent_command},
});

}  // namespace tgrun::cli
