#pragma once

#include "runtime/attempt/workers/worker.hpp"

namespace tgrun {

/// The variable that holds the worker's key; empty if it sends none. A provider's usual key goes only to that
/// provider or to this machine.
[[nodiscard]] std::string key_variable_of(const WorkerSpec& worker);

[[nodiscard]] bool needs_key(const WorkerSpec& worker);

/// OpenAI's own current models take tools only by Responses, and most other servers know only chat.
[[nodiscard]] OpenAiApi usual_api_at(std::string_view base_url);

}  // namespace tgrun
