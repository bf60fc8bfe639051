#include "runtime/assist/agent/tool.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun::agent {

ToolSpec spec_of(const char* name, const char* description, std::string_view fields) {
  std::vector<std::string> properties;
  std::vector<std::string> required;
  for (std::string_view field : split(fields, ' ')) {
    const std::string_view key = take_until(field, ':');
    properties.push_back(fmt::format(R"("{}":{{"type":"{}"}})", key, trim(field, "?")));
    if (!field.ends_with('?')) required.push_back(fmt::format("\"{}\"", key));
  }
  return {name, description,
          fmt::format(R"({{"type":"object","properties":{{{}}},"required":[{}]}})",
                      fmt::join(properties, ","), fmt::join(required, ","))};
}

ToolSpec changing(ToolSpec spec) {
  spec.may_change = true;
  return spec;
}

Result<std::string> text_argument(JsonValue arguments, const char* name) {
  if (const auto text = json_as<std::string_view>(arguments[name])) return std::string(*text);
  return bad_input(
      fmt::format("the argument \"{}\" is missing, or is not a string. Call the tool again with it.", name));
}

}  // namespace tgrun::agent
