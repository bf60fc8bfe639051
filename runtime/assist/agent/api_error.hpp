#pragma once

#include <string>
#include <string_view>

namespace tgrun::agent {

/// The words of an API's error, with its code.
[[nodiscard]] std::string words_of(const std::string& body);

/// Whether the words say that the request does not fit into the model's context.
[[nodiscard]] bool is_overflow(std::string_view words);

/// Whether they refuse something that the provider signed earlier, as after a change of the tools or the key.
[[nodiscard]] bool is_stale_signature(std::string_view words);

}  // namespace tgrun::agent
