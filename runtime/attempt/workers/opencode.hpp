#pragma once

#include "runtime/attempt/workers/worker.hpp"

namespace tgrun {

/// The opencode CLI.
class OpencodeWorker final : public Worker {
 public:
  using Worker::Worker;

  static constexpr CliHome home{.variable = "XDG_DATA_HOME",
                                .usual = ".local/share",
                                .inner = "opencode",
                                .login = "auth.json",
                                .settings = "bin",
                                .keys =
                                    "OPENCODE_API_KEY ANTHROPIC_API_KEY OPENAI_API_KEY OPENROUTER_API_KEY "
                                    "GOOGLE_GENERATIVE_AI_API_KEY"};

  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override;
  void hear(JsonValue line) override;
  void hear_end(const Ending& ending) override;

 private:
  void hear_step(JsonValue step);

  std::size_t steps_ = 0;
  bool is_new_step_ = true;
};

}  // namespace tgrun
