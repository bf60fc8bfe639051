#pragma once

#include <functional>
#include <string>

#include "messages/engine_results.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/core/state/metrics.hpp"
#include "runtime/core/state/run_state.hpp"

// The shapes of `status --json` and state.json. docs/cli.md lists the fields.

namespace tgrun {

/// Each writes fields into an open object.
void write_run_fields(JsonWriter& json, const RunState& state);
void write_task_fields(JsonWriter& json, const RunState& state, TaskIndex task);
void write_metrics_fields(JsonWriter& json, const RunState& state, const Metrics& metrics);

/// The run with all its tasks, on one line. `branch` adds what only the repository can tell.
[[nodiscard]] std::string status_json(const RunState& state, const BranchStatus& branch = {});

/// The same in pieces, since the whole takes about a kilobyte a task.
void stream_status_json(const RunState& state, const std::function<void(std::string_view)>& take,
                        const BranchStatus& branch = {});

}  // namespace tgrun
