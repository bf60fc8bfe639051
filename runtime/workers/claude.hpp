#pragma once

#include "runtime/workers/worker.hpp"

namespace tgrun {

/// The Claude Code CLI.
class ClaudeWorker final : public Worker {
 public:
  explicit ClaudeWorker(WorkerSpec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] std::string_view program() const override { return "claude"; }
  [[nodiscard]] std::optional<CliHome> home() const override {
    return CliHome{"CLAUDE_CONFIG_DIR", ".claude", ".credentials.json",
                   ".claude.json settings.json CLAUDE.md agents commands hooks plugins rules skills local"};
  }
  [[nodiscard]] std::vector<std::string> command_line(Role role) const override;
  [[nodiscard]] Result<Reply> read(const Path& output) const override;

 private:
  WorkerSpec spec_;
};

}  // namespace tgrun
