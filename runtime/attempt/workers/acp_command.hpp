#pragma once

#include <string>

#include "messages/worker_spec.hpp"

namespace tgrun {

/// The worker's own kind; or, where its `run` starts one of the agent CLIs or that CLI's adapter for the
/// Agent Client Protocol, the kind of that CLI.
[[nodiscard]] WorkerKind kind_behind(const WorkerSpec& worker);

/// The program that the worker needs on PATH; empty if there is none, or only running it would tell.
[[nodiscard]] std::string program_of(const WorkerSpec& worker);

}  // namespace tgrun
