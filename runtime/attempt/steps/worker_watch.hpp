#pragma once

#include <chrono>
#include <memory>

#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/io/tail.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// Follows a running worker: feeds its output to its adapter, logs its activity, and notices when it is
/// stuck.
class WorkerWatch {
 public:
  using Clock = std::chrono::steady_clock;

  WorkerWatch(Worker& worker, const StepFiles& files);

  /// False once it has been silent for too long: after its result, or before.
  [[nodiscard]] Result<bool> look(Clock::time_point now);

  /// After its process is gone.
  [[nodiscard]] Result<> finish(const Exit& exit, std::string_view errors);

  /// The limit, if its silence has passed it.
  [[nodiscard]] std::optional<Duration> idled_for() const { return idled_for_; }

 private:
  [[nodiscard]] bool read();
  [[nodiscard]] Result<> log_activity();

  Worker* worker_;
  const StepFiles* files_;
  bool speaks_json_;
  Tail output_;
  JsonParser parser_;
  std::uintmax_t printed_bytes_ = 0;
  Clock::time_point last_sign_ = Clock::now();
  std::optional<Duration> idled_for_;
};

}  // namespace tgrun
