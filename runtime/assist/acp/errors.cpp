#include "runtime/assist/acp/errors.hpp"

#include <string>

#include <fmt/format.h>

#include "runtime/attempt/workers/provider_fault.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/words.hpp"

namespace tgrun::acp {
namespace {

bool is_failing_status(std::int64_t number) {
  return number >= 400 && number < 600;
}

/// As in "401 Unauthorized", "API Error: 401", "last status: 429" or `"statusCode":503`.
int status_in(std::string_view text) {
  std::string before = "status";
  for (std::string& word : words_of(text)) {
    const int number = parse_number<int>(word).value_or(0);
    if (is_failing_status(number) &&
        is_one_of(before, "status statuscode httpstatuscode code error http rejected"))
      return number;
    before = std::move(word);
  }
  return 0;
}

}  // namespace

Fault fault_in(std::string_view text) {
  constexpr std::size_t max_bytes = 2000;
  while (text.starts_with("Warning:") && trim(text).contains('\n')) text = trim(text.substr(text.find('\n')));
  return classify_error(status_in(text), excerpt(text, max_bytes));
}

Fault fault_of_error(JsonValue error) {
  std::string_view message = json_text(error["message"]);
  consume(message, "Internal error: ");
  const std::string text = fmt::format("{} {}", message, json_source(error["data"]));
  const std::int64_t code = json_as<std::int64_t>(error["code"]).value_or(0);
  if (is_failing_status(code)) return classify_error(static_cast<int>(code), text);
  Fault fault = fault_in(text);
  if (code == auth_required && fault.kind == Fault::Kind::mishap)
    return {Fault::Kind::access, fmt::format("has no valid key or login: {}", trim(text))};
  return fault;
}

}  // namespace tgrun::acp
