#pragma once

#include <functional>

#include "runtime/agent/conversation.hpp"
#include "runtime/json/json_reader.hpp"

namespace tgrun::agent {

/// An error goes back to the model.
struct Tool {
  ToolSpec spec;
  std::function<Result<std::string>(JsonValue arguments)> run;
};

[[nodiscard]] inline Result<std::string> text_argument(JsonValue arguments, const char* name) {
  if (const auto text = json_as<std::string_view>(arguments[name])) return std::string(*text);
  return bad_input(std::string("the argument \"") + name + "\" is missing, or is not a string");
}

}  // namespace tgrun::agent
