#pragma once

#include <array>
#include <functional>
#include <string>

#include "runtime/core/state/attempt.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// Whether the step's standard output is an agent's own format, for which its activity stands in.
[[nodiscard]] bool is_agents_step(const Plan& plan, const StepRecord& step);

/// What a step said that is in its event alone, as a callback's short answer is.
[[nodiscard]] std::string_view unfiled_output(const StepRecord& step, const StepFiles& files);

/// Follows all that a step prints and does, while it runs or after.
struct StepTail {
  StepFiles files;
  bool reads_output = true;
  bool reads_activity = true;
  std::array<std::size_t, 4> offsets{};  ///< In the setup's output, the activity, the output and the errors.

  /// Passes over all but the last `max_bytes` of each file.
  void skip_to_last(std::size_t max_bytes);

  /// Hands `take` what is new. Until the step `has_ended`, the start of a character waits for its end.
  [[nodiscard]] Result<> read_on(bool has_ended, const std::function<void(std::string_view)>& take);
};

/// The step's latest tool call, or else the last line that it printed; empty if there is none.
[[nodiscard]] std::string doing_now(const StepFiles& files, bool is_agent);

}  // namespace tgrun
