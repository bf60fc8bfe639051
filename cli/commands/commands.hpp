#pragma once

#include <array>
#include <functional>
#include <memory>

#include "cli/command.hpp"

namespace tgrun::cli {

struct Verb {
  const char* name;
  const char* help;
  std::unique_ptr<Command> (*make)();
};

template <class Kind, auto... arguments>
std::unique_ptr<Command> make_command() {
  return std::make_unique<Kind>(arguments...);
}

// Each is defined beside its command.
extern const Verb run_verb, do_verb, plan_verb, init_verb, import_verb, validate_verb, graph_verb, list_verb,
    status_verb, show_verb, logs_verb, result_verb, wait_verb, ps_verb, dash_verb, cancel_verb, pause_verb,
    resume_verb, retry_verb, skip_verb, add_verb, submit_verb, answer_verb, approve_verb, reject_verb,
    diff_verb, apply_verb, verify_verb, restore_verb, replay_verb, memory_verb, prune_verb, doctor_verb,
    mcp_verb, skill_verb, schema_verb, completion_verb, manual_verb, agent_verb, tools_verb;

/// In the order of `tgrun --help`.
inline constexpr auto verbs = std::to_array<std::reference_wrapper<const Verb>>(
    {run_verb,     do_verb,         plan_verb,    init_verb,   import_verb, validate_verb, graph_verb,
     list_verb,    status_verb,     show_verb,    logs_verb,   result_verb, wait_verb,     ps_verb,
     dash_verb,    cancel_verb,     pause_verb,   resume_verb, retry_verb,  skip_verb,     add_verb,
     submit_verb,  answer_verb,     approve_verb, reject_verb, diff_verb,   apply_verb,    verify_verb,
     restore_verb, replay_verb,     memory_verb,  prune_verb,  doctor_verb, mcp_verb,      skill_verb,
     schema_verb,  completion_verb, manual_verb,  agent_verb,  tools_verb});

}  // namespace tgrun::cli
