#pragma once

#include <optional>
#include <string>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

/// Reads `20`, `0.5` or `$20`.
[[nodiscard]] inline std::optional<double> parse_dollars(std::string_view text) {
  constexpr double most = 1e9;
  const auto amount = parse_number<double>(trim_start(trim(text), "$"));
  return amount >= 0.0 && amount <= most ? amount : std::nullopt;
}

[[nodiscard]] inline std::string format_dollars(double amount) {
  return fmt::format("${:.{}f}", amount, amount < 1 ? 4 : 2);
}

}  // namespace tgrun
