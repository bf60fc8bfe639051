#include "cli/command.hpp"

#include <fmt/format.h>

#include "messages/plan.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/dollars.hpp"

namespace tgrun::cli {

std::vector<std::string> to_words(const Arguments& arguments) {
  std::vector<std::string> options;
  std::vector<std::string> operands;
  for (const Argument& argument : arguments) {
    const std::string name(split(argument.names, ',').back());
    const auto add = [&](const std::string& value) {
      if (value.empty()) return;
      name.starts_with('-') ? options.push_back(fmt::format("{}={}", name, value))
                            : operands.push_back(value);
    };
    if (const auto* flag = std::get_if<bool*>(&argument.target); flag != nullptr && **flag)
      options.push_back(name);
    if (const auto* text = std::get_if<std::string*>(&argument.target)) add(**text);
    if (const auto* texts = std::get_if<std::vector<std::string>*>(&argument.target))
      std::ranges::for_each(**texts, add);
  }
  if (!operands.empty()) options.emplace_back("--");
  return options + operands;
}

Result<std::optional<std::uint32_t>> read_count(std::string_view option, std::string_view value) {
  if (value.empty()) return std::nullopt;
  const auto count = parse_number<std::uint32_t>(trim(value));
  if (count > 0U) return count;
  return bad_input(fmt::format("{} must be a whole number from 1, not \"{}\"", option, value));
}

Result<std::optional<double>> read_budget(std::string_view value) {
  if (to_lower(value) == "none") return no_budget;
  const auto amount = parse_dollars(value);
  if (amount || value.empty()) return amount;
  return bad_input(
      fmt::format("--budget must be an amount in dollars, such as 20 or 0.5, or none; not \"{}\"", value));
}

}  // namespace tgrun::cli
