#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "messages/error.hpp"
#include "runtime/base/json/json_reader.hpp"

namespace tgrun::mcp {

using OnProgress = std::function<void(std::string_view)>;

/// The part of a call that takes long. It runs on a thread of its own, and should end soon after a stop.
using Continuation = std::function<Result<std::string>(const OnProgress&, const std::stop_token&)>;
using Reply = std::variant<std::string, Continuation>;

/// Calls start one after another, in the client's order. An error goes to the model as the call's result.
struct Tool {
  std::string name;
  std::string description;
  std::string schema;
  std::function<Result<Reply>(JsonValue arguments)> call;
  bool only_reads = false;
};

struct Parameter {
  enum class Type : std::uint8_t { text, flag, count, texts, checks, object };

  std::string name;
  Type type = Type::text;
  std::string description;
  bool is_required = false;
};
using Parameters = std::vector<Parameter>;

/// What becomes of an argument that is no parameter.
enum class Others : std::uint8_t { refused, passed_on };

/// A tool whose arguments are held against its parameters before `call` sees them.
[[nodiscard]] Tool make_tool(std::string name, std::string description, const Parameters& parameters,
                             std::function<Result<Reply>(JsonValue)> call, Others others = Others::refused);
[[nodiscard]] Tool reading(Tool tool);

}  // namespace tgrun::mcp
