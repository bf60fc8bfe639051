#pragma once

#include <string_view>

#include "messages/error.hpp"
#include "runtime/assist/acp/progress.hpp"
#include "runtime/attempt/workers/acp_job.hpp"

namespace tgrun::acp {

/// The client's side of the Agent Client Protocol, version 1: starts the job's agent, gives it the prompt,
/// and answers its requests of permission by the job's role. Says whether the agent finished its turn.
///
/// It offers the agent no files and no terminal, since the agent has its own in the same sandbox. On SIGTERM
/// it cancels the turn.
[[nodiscard]] Result<bool> hold_session(const AcpJob& job, std::string_view prompt, const Print& print);

}  // namespace tgrun::acp
