#pragma once

#include <span>

#include "runtime/base/json/json_writer.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/activity_log.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun::cli {

/// Others get no hold-out's output, and no prompt as it was sent, which holds whole context files.
enum class Audience : std::uint8_t { owner, others };

/// What a task was asked, and what each of its attempts did and showed, into an open object.
void write_evidence_fields(JsonWriter& json, const RunFolder& folder, const RunState& state, TaskIndex task,
                           Audience audience);

/// The last `count` of them, a line each, as an array.
void write_activity_lines(JsonWriter& json, std::span<const Activity> activities, std::size_t count);

/// The run's metrics, with a row for each task and a span for each step.
void write_results(JsonWriter& json, const RunState& state);

}  // namespace tgrun::cli
