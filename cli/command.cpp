#include "cli/command.hpp"

#include <fmt/core.h>

#include "runtime/text/ascii.hpp"

namespace tgrun::cli {

Result<std::optional<std::uint32_t>> read_count(std::string_view option, std::string_view value) {
  if (value.empty()) return std::nullopt;
  const auto count = parse_number<std::uint32_t>(trim(value));
  if (count > 0U) return count;
  return bad_input(fmt::format("{} must be a whole number from 1, not \"{}\"", option, value));
}

}  // namespace tgrun::cli
