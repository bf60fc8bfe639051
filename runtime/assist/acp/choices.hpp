#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/json/json_reader.hpp"

namespace tgrun::acp {

/// One setting of a session. Newer agents offer it among their `configOptions`; older ones have a method for
/// modes and one for models.
struct Choice {
  std::string method;  ///< Empty if the agent does not offer it.
  std::string option;  ///< Its id among the `configOptions`.
  std::string value_key;
  std::string current;
  std::vector<std::string> values;

  /// `category` is mode, model or thought_level. `session` is an answer that lists the session's settings.
  [[nodiscard]] static Choice of(std::string_view category, JsonValue session);
  [[nodiscard]] bool offers(std::string_view value) const;
  /// The parameters of `method`.
  [[nodiscard]] std::string parameters(std::string_view session, std::string_view value) const;
};

}  // namespace tgrun::acp
