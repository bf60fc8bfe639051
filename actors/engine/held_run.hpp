#pragma once

#include "actors/engine/engine_core.hpp"
#include "runtime/core/state/forecast.hpp"
#include "runtime/machine/store/run_lock.hpp"

namespace tgrun {

/// A run that this engine may write to: locked, replayed, and with no process of an earlier engine alive.
struct HeldRun {
  RunFolder folder;
  RunLock lock;
  std::unique_ptr<EventLog> log;
  Recorder recorder;
};

/// The latest run of the request's plan file in its working directory, and whether the request continues it.
[[nodiscard]] std::optional<RunFolder> latest_run_of(const RunRequest& request, const EngineCore& engine);
[[nodiscard]] bool goes_on(const RunState& latest, const RunRequest& request, const EngineCore& engine);

/// From the fullest of the latest other runs of the request's plan file, since one may have run only a part.
[[nodiscard]] Forecast forecast_for(const RunRequest& request, const RunId& run, const EngineCore& engine);

/// Writes what the engine has recorded outside its actors, and gives those events.
[[nodiscard]] Result<std::vector<Event>> commit(HeldRun& run);

[[nodiscard]] Result<HeldRun> hold_run(const RunFolder& folder, const Services& services);

/// The run that the request continues, or a new one, whose first event is then added to `written`.
[[nodiscard]] Result<HeldRun> hold_run_for(const RunRequest& request, const EngineCore& engine,
                                           std::vector<Event>& written);

}  // namespace tgrun
