#include "cli/command.hpp"

#include <fmt/core.h>

#include "runtime/text/ascii.hpp"
#include "runtime/text/dollars.hpp"

namespace tgrun::cli {

Result<std::optional<std::uint32_t>> read_count(std::string_view option, std::string_view value) {
  if (value.empty()) return std::nullopt;
  const auto count = parse_number<std::uint32_t>(trim(value));
  if (count > 0U) return count;
  return bad_input(fmt::format("{} must be a whole number from 1, not \"{}\"", option, value));
}

Result<std::optional<double>> read_dollars(std::string_view option, std::string_view value) {
  const auto amount = parse_dollars(value);
  if (amount || value.empty()) return amount;
  return bad_input(
      fmt::format("{} must be an amount in dollars, such as 20 or 0.5, not \"{}\"", option, value));
}

}  // namespace tgrun::cli
