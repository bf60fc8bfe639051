#pragma once

#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/io/tail.hpp"

namespace tgrun {

/// The Gemini CLI. It prints its usage only at the end, so each call is read from its session file.
class GeminiWorker final : public Worker {
 public:
  using Worker::Worker;

  static constexpr CliHome home{
      .variable = "GEMINI_CLI_HOME",
      .inner = ".gemini",
      .login = "oauth_creds.json",
      .settings = "settings.json google_accounts.json gemini-credentials.json installation_id GEMINI.md .env",
      .keys = "GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_CLOUD_PROJECT",
      .is_rewritten = true,
      .refresh_token = "/refresh_token",
      .renewal_time = "/expiry_date"};

  /// Sets the variables of the user's own `.env`, as gemini does in a folder that it trusts.
  static void load_env_file(const Path& state, Environment& environment);

  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override;
  void hear(JsonValue line) override;
  bool look_aside() override;
  void hear_end(const Ending& ending) override;

 private:
  void hear_result(JsonValue result);

  Path state_;
  bool has_begun_ = false;
  std::string error_;
  Tail session_;
  JsonParser parser_;
};

}  // namespace tgrun
