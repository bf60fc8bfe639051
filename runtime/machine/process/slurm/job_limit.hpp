#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <string_view>

#include "messages/step_result.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {

/// The exit of a job that Slurm ended at its limit of time or memory, going by what srun printed. A cluster
/// holds memory by cgroups or by polling, and each has its own words.
[[nodiscard]] inline std::optional<Exit> exit_at_job_limit(std::string_view errors) {
  if (errors.contains("TIME LIMIT")) return Exit{.code = timed_out_code, .timed_out = true};
  const std::string text = to_lower(errors);
  for (const char* words : {"oom-kill", "oom_kill", "exceeded job memory limit", "exceeded memory limit"}) {
    if (text.contains(words)) return Exit{.code = 128 + SIGKILL, .signal = SIGKILL};
  }
  return std::nullopt;
}

}  // namespace tgrun
