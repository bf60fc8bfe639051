#include "runtime/base/json/json_reader.hpp"

#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

/// Whether the text starts with the escape of a surrogate whose second digit is one of these.
bool starts_with_surrogate(std::string_view text, std::string_view digits) {
  return (consume(text, "\\ud") || consume(text, "\\uD")) && text.size() >= 3 &&
         digits.contains(text.front());
}

/// JavaScript writes one where it has cut a string inside an emoji, and simdjson would refuse the whole text.
std::string without_lone_surrogates(std::string json) {
  constexpr std::string_view high = "89abAB";
  constexpr std::string_view low = "cdefCDEF";
  constexpr std::string_view replacement = "\\ufffd";
  for (std::size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    const std::string_view rest = std::string_view(json).substr(at);
    const bool is_high = starts_with_surrogate(rest, high);
    if (is_high && starts_with_surrogate(rest.substr(replacement.size()), low)) {
      at += replacement.size();
    } else if (is_high || starts_with_surrogate(rest, low)) {
      json.replace(at, replacement.size(), replacement);
    }
  }
  return json;
}

}  // namespace

JsonValue JsonParser::parse(std::string_view text) {
  return parser_.parse(without_lone_surrogates(repair_utf8(text)));
}

}  // namespace tgrun
