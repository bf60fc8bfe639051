#pragma once

#include <memory>
#include <optional>
#include <thread>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/machine/control/steering_inbox.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

// control.sock, by which other processes steer a live run.
//
// Only the engine may append to the log, so a steering has to go through it. The socket is a file in the
// run's folder, and not an abstract one, because files are what permissions and the sandbox hide. A
// connection carries one JSON object each way. The answer comes once the steering is in the synced log; a
// connection that ends without one means that the engine is on its way out.

/// Listens on a thread of its own until it is destroyed. Only the holder of the run's lock may make one.
class ControlSocket {
 public:
  [[nodiscard]] static Result<std::unique_ptr<ControlSocket>> open(const RunFolder& folder,
                                                                   std::shared_ptr<SteeringInbox> inbox);

  ControlSocket(Path file, Descriptor listener, std::shared_ptr<SteeringInbox> inbox);
  ControlSocket(const ControlSocket&) = delete;
  ControlSocket& operator=(const ControlSocket&) = delete;
  ~ControlSocket();

 private:
  void serve(const std::stop_token& stop) const;

  Path file_;
  Descriptor listener_;
  std::shared_ptr<SteeringInbox> inbox_;
  std::jthread thread_;
};

/// True once the run's engine has taken the steering, and false if no engine holds the run. It waits for one
/// that is starting or ending.
[[nodiscard]] Result<bool> steer_live_run(const RunFolder& folder, const Steering& steering);

/// The process that listens on the run's socket, if this one can see it.
[[nodiscard]] std::optional<pid_t> engine_of(const RunFolder& folder);

}  // namespace tgrun
