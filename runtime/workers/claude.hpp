#pragma once

#include "runtime/workers/worker.hpp"

namespace tgrun {

/// The Claude Code CLI.
class ClaudeWorker final : public Worker {
 public:
  using Worker::Worker;

  static constexpr CliHome home{
      .variable = "CLAUDE_CONFIG_DIR",
      .usual = ".claude",
      .login = ".credentials.json",
      .settings = "settings.json CLAUDE.md agents commands hooks plugins rules skills local",
      .beside = ".claude.json",
      .keys =
          "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_BEDROCK "
          "CLAUDE_CODE_USE_VERTEX"};

  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override;
  void hear(JsonValue line) override;

 private:
  void hear_message(JsonValue line);
  void hear_stream(JsonValue line);
  void hear_result(JsonValue result);

  std::string error_code_;
  std::optional<Duration> retry_after_;
};

}  // namespace tgrun
