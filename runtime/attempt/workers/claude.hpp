#pragma once

#include "runtime/attempt/workers/json_reply.hpp"
#include "runtime/attempt/workers/worker.hpp"

namespace tgrun {

/// The Claude Code CLI.
class ClaudeWorker final : public Worker {
 public:
  using Worker::Worker;

  static constexpr CliHome home{
      .variable = "CLAUDE_CONFIG_DIR",
      .usual = ".claude",
      .login = ".credentials.json",
      .settings = "settings.json CLAUDE.md agents commands hooks plugins rules skills local scripts *.sh",
      .beside = ".claude.json",
      .keys =
          "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_BEDROCK "
          "CLAUDE_CODE_USE_VERTEX",
      .refresh_token = "/claudeAiOauth/refreshToken",
      .renewal_time = "/claudeAiOauth/expiresAt",
      .login_variable = "CLAUDE_SECURESTORAGE_CONFIG_DIR"};

  [[nodiscard]] ReplyForm reply_form() const override;
  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override;
  void hear(JsonValue line) override;

 private:
  void hear_message(JsonValue line);
  void hear_reply(JsonValue line, JsonValue block);
  void hear_stream(JsonValue line);
  void hear_result(JsonValue result);

  JsonReply reply_;
  bool is_reminded_ = false;  ///< Of the schema, since its last call of a tool.
  std::string error_code_;
  std::optional<Duration> retry_after_;
};

}  // namespace tgrun
