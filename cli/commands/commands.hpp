#pragma once

#include <algorithm>
#include <array>
#include <functional>

#include "cli/command.hpp"

namespace tgrun::cli {

struct Verb {
  const char* name;
  const char* help;
  Result<int> (*run)(Invocation&);  ///< Gives the exit status. An error is printed, and its kind gives that.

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

/// `run` may be left out, so any other word means that.
[[nodiscard]] inline const Verb& verb_named(std::string_view word) {
  const auto* verb = std::ranges::find(verbs, word, &Verb::name);
  return verb == verbs.end() ? run_verb : verb->get();
}

}  // namespace tgrun::cli
