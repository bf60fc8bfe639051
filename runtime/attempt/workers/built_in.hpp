#pragma once

#include "runtime/attempt/workers/worker.hpp"

namespace tgrun {

/// tgrun's own agent, as a process of `tgrun agent`.
class BuiltInWorker final : public Worker {
 public:
  using Worker::Worker;

  [[nodiscard]] ReplyForm reply_form() const override { return ReplyForm::tool; }
  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override;
  void hear(JsonValue line) override;

 private:
  std::size_t calls_ = 0;
};

/// The variable that holds the worker's key; empty if it sends none. A provider's usual key goes only to that
/// provider or to this machine.
[[nodiscard]] std::string key_variable_of(const WorkerSpec& worker);

[[nodiscard]] bool needs_key(const WorkerSpec& worker);

/// OpenAI's own current models take tools only by Responses, and most other servers know only chat.
[[nodiscard]] OpenAiApi usual_api_at(std::string_view base_url);

}  // namespace tgrun
