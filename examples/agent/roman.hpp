#pragma once

#include <optional>
#include <string>

/// The standard Roman numeral of a number from 1 to 3999; nothing for any other number.
std::optional<std::string> to_roman(int number);

/// The number of a standard Roman numeral in capitals; nothing for any other text.
std::optional<int> from_roman(const std::string& numeral);
