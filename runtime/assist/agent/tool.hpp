#pragma once

#include <functional>

#include "runtime/assist/agent/conversation.hpp"
#include "runtime/base/json/json_reader.hpp"

namespace tgrun::agent {

/// An error goes back to the model.
struct Tool {
  ToolSpec spec;
  std::function<Result<std::string>(JsonValue arguments)> run;
};

/// `fields` is as in "path:string lines:integer?", where ? marks what is optional.
[[nodiscard]] ToolSpec spec_of(const char* name, const char* description, std::string_view fields);
[[nodiscard]] ToolSpec changing(ToolSpec spec);

[[nodiscard]] Result<std::string> text_argument(JsonValue arguments, const char* name);

}  // namespace tgrun::agent
