#include "runtime/assist/agent/written_call.hpp"

#include <functional>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun::agent {
namespace {

/// How the chat templates of open models mark a call.
constexpr auto call_marks = std::to_array<std::string_view>(
    {"<tool_call>", "</tool_call>", "<tool_calls>", "<function=", "<function_call", "<invoke name=",
     "[TOOL_CALLS]", "<|python_tag|>", "<|tool_call", "<｜tool▁call", "<｜DSML｜", "to=functions."});

/// A report may speak of calls, and then has them in backticks. A line that is all code is kept.
std::string without_code_spans(std::string_view line) {
  std::string rest;
  if (const std::string_view inner = trim(line, "` \t\r");
      !inner.contains('`') && trim(line).starts_with('`'))
    return std::string(inner);
  while (!line.empty()) {
    rest += take_until(line, '`');
    take_until(line, '`');
  }
  return rest;
}

/// Without spaces, and with one kind of quote.
std::string compact(std::string_view text) {
  std::string tight(text);
  std::erase_if(tight, [](char c) { return whitespace.contains(c); });
  std::ranges::replace(tight, '\'', '"');
  return tight;
}

/// `write({"path": …`, `write {"path": …` or `write(path=…`, with the name of one of the tool's arguments.
bool starts_as_call(std::string_view line, const ToolSpec& tool) {
  if (!consume(line, tool.name) || !(consume(line, "({\"") || consume(line, "{\"") || consume(line, "(")))
    return false;
  const auto end = line.find_first_of("=\"");
  return end != std::string_view::npos && tool.schema.contains(fmt::format("\"{}\":{{", line.substr(0, end)));
}

bool names_as_json(std::string_view tight, const ToolSpec& tool) {
  const auto is_named_by = [&](std::string_view key) {
    return tight.contains(fmt::format(R"("{}":"{}")", key, tool.name));
  };
  const auto has_key = [&](std::string_view key) { return tight.contains(fmt::format(R"("{}":)", key)); };
  return std::ranges::any_of(std::array{"name", "tool"}, is_named_by) &&
         std::ranges::any_of(std::array{"arguments", "args", "parameters"}, has_key);
}

}  // namespace

bool holds_written_call(std::string_view reply, std::span<const ToolSpec> tools) {
  std::string tight;
  for (const std::string_view whole : split(reply, '\n')) {
    const std::string line = without_code_spans(whole);
    const std::string tight_line = compact(line);
    if (std::ranges::any_of(call_marks, [&](std::string_view mark) { return line.contains(mark); }) ||
        std::ranges::any_of(tools, std::bind_front(starts_as_call, tight_line)))
      return true;
    tight += tight_line;
  }
  return std::ranges::any_of(tools, std::bind_front(names_as_json, std::string_view(tight)));
}

}  // namespace tgrun::agent
