#include "cli/terminal/input_view.hpp"

#include <cstddef>

#include <fmt/format.h>

#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {

std::string describe_inputs(const Plan& plan) {
  constexpr std::size_t max_value_bytes = 60;
  std::string text;
  for (const auto& [name, value] : plan.input_values())
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, headline(value, max_value_bytes));
  return text;
}

}  // namespace tgrun::cli
