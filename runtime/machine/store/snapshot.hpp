#pragma once

#include "runtime/base/io/file.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// Replaces the run's state.json.
[[nodiscard]] inline Result<> write_snapshot(const RunFolder& folder, const RunState& state) {
  return replace_file(folder.snapshot(), [&](const TakePiece& take) { stream_status_json(state, take); });
}

}  // namespace tgrun
