#pragma once

#include "runtime/attempt/workers/transcript.hpp"
#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/json/json_reader.hpp"

namespace tgrun {

/// Takes in a line that `tgrun agent` or `tgrun tools acp` has printed. `calls` counts those of the model.
void hear_own_line(JsonValue line, Transcript& said, std::size_t& calls);

/// The variable that holds the worker's key; empty if it sends none. A provider's usual key goes only to that
/// provider or to this machine.
[[nodiscard]] std::string key_variable_of(const WorkerSpec& worker);

[[nodiscard]] bool needs_key(const WorkerSpec& worker);

/// OpenAI's own current models take tools only by Responses, and most other servers know only chat.
[[nodiscard]] OpenAiApi usual_api_at(std::string_view base_url);

}  // namespace tgrun
