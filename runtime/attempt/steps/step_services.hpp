#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "messages/dispatch.hpp"
#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/machine/process/sandbox.hpp"
#include "runtime/machine/process/service_orders.hpp"
#include "runtime/machine/workspace/workspace.hpp"

namespace tgrun {

/// The services that run beside the step. A reviewer has none, nor has an executor that runs no commands.
[[nodiscard]] std::vector<ServiceSpec> services_for(const Dispatch& dispatch);

enum class ServiceNeed : std::uint8_t {
  all,
  those_that_start,  ///< For an executor that may have to mend one.
  none
};

struct ServiceFailure {
  std::string service;
  std::string cause;  ///< As in "the service db did not start: it exited with status 1".
};

/// What became of a step's services.
struct ServiceReport {
  std::optional<ServiceFailure> failure;
  std::string death;       ///< Of the first that ended before the step did.
  std::string log;         ///< Of them all, each line behind its service's name.
  std::string last_lines;  ///< Likewise. After a failure, only that service's.
};

/// The engine's side of `tgrun-keeper services`, for one process.
class StepServices {
 public:
  /// `folder` is for it alone. With `are_optional`, the process starts even if a service does not.
  StepServices(Path folder, const StepPaths& paths, bool are_optional)
      : folder_(std::move(folder)),
        orders_{.tree = paths.service_files.empty() ? Path() : paths.root,
                .list_file = paths.service_files,
                .are_optional = are_optional} {}

  /// The command line that runs `command` among the services. They do not get the key of its `worker`, if
  /// any.
  [[nodiscard]] Result<CommandLine> wrap(CommandLine command, const Dispatch& dispatch,
                                         const WorkerSpec* worker, Sandbox* sandbox);

  /// Once the process has ended.
  [[nodiscard]] ServiceReport report(const std::function<std::string(std::string_view)>& redact) const;

 private:
  TemporaryFile folder_;
  ServiceOrders orders_;
};

}  // namespace tgrun
