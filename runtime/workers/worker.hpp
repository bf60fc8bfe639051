#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "messages/error.hpp"
#include "messages/plan.hpp"
#include "messages/step_result.hpp"
#include "runtime/io/file.hpp"

namespace tgrun {

/// What a worker's output says.
struct Reply {
  std::optional<std::string> report;  ///< Nothing where the output itself is the report.
  std::optional<Usage> usage;
  std::string failure;          ///< The worker gave up on the task.
  std::string transport_fault;  ///< It never came to an answer, through no fault of the task.
};

/// The transport fault of output that stops short of its last event.
inline constexpr const char* ended_without_result = "ended without a result";

/// Where an agent CLI keeps its state.
struct CliHome {
  const char* variable;     ///< That names the folder.
  std::string_view folder;  ///< By default, in the home folder.
  std::string_view login;   ///< The file there.
  std::string_view
      settings;  ///< What else it needs. A name with a leading dot may lie in the home folder itself.
};

/// One kind of worker: how to start it, and how to read it. The prompt always goes by standard input.
class Worker {
 public:
  virtual ~Worker() = default;

  [[nodiscard]] static std::unique_ptr<Worker> of(const WorkerSpec& spec);

  /// The program that has to be on PATH, if any.
  [[nodiscard]] virtual std::string_view program() const = 0;

  [[nodiscard]] virtual std::optional<CliHome> home() const { return std::nullopt; }

  [[nodiscard]] virtual std::vector<std::string> command_line(Role role) const = 0;

  /// `output` does not exist if the worker printed nothing.
  [[nodiscard]] virtual Result<Reply> read(const Path& output) const = 0;
};

[[nodiscard]] inline std::vector<std::string> shell_command(std::string script) {
  return {"/bin/sh", "-c", std::move(script)};
}

}  // namespace tgrun
