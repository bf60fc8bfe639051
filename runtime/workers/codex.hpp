#pragma once

#include "runtime/workers/worker.hpp"

namespace tgrun {

/// The Codex CLI.
class CodexWorker final : public Worker {
 public:
  explicit CodexWorker(WorkerSpec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] std::string_view program() const override { return "codex"; }
  [[nodiscard]] std::optional<CliHome> home() const override {
    return CliHome{"CODEX_HOME", ".codex", "auth.json", "config.toml AGENTS.md prompts rules packages bin"};
  }
  [[nodiscard]] std::vector<std::string> command_line(Role role) const override;
  [[nodiscard]] Result<Reply> read(const Path& output) const override;

 private:
  WorkerSpec spec_;
};

}  // namespace tgrun
