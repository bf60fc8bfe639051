#pragma once

#include "runtime/workers/worker.hpp"

namespace tgrun {

/// Any shell command: its standard output is its report, and its exit status says whether it failed.
class CommandWorker final : public Worker {
 public:
  explicit CommandWorker(std::string script) : script_(std::move(script)) {}

  [[nodiscard]] std::string_view program() const override { return {}; }
  [[nodiscard]] std::vector<std::string> command_line(Role /*role*/) const override {
    return shell_command(script_);
  }
  [[nodiscard]] Result<Reply> read(const Path& /*output*/) const override { return Reply{}; }

 private:
  std::string script_;
};

}  // namespace tgrun
