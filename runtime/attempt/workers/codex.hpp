#pragma once

#include "runtime/attempt/workers/json_reply.hpp"
#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/io/tail.hpp"

namespace tgrun {

/// The Codex CLI. It prints its usage only after a turn that succeeds, so each call is read from its session
/// file.
class CodexWorker final : public Worker {
 public:
  using Worker::Worker;

  static constexpr CliHome home{
      .variable = "CODEX_HOME",
      .usual = ".codex",
      .login = "auth.json",
      .settings = "config.toml *.config.toml *.md .env *.sh prompts rules packages bin",
      .keys = "CODEX_API_KEY OPENAI_API_KEY",
      .refresh_token = "/tokens/refresh_token",
      .renewal_time = "/last_refresh",
      .may_use_keyring = true};

  [[nodiscard]] ReplyForm reply_form() const override;
  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override;
  void hear(JsonValue line) override;
  bool look_aside() override;

 private:
  /// The user's settings, with those of the profile that the worker's arguments name.
  [[nodiscard]] std::string config_in(const Path& state) const;
  void hear_item(JsonValue item);

  std::optional<JsonReply> reply_;
  Path state_;
  std::string thread_;
  Tail session_;
  JsonParser parser_;
};

}  // namespace tgrun
