#include <array>

#include "roman.hpp"

std::optional<std::string> to_roman(int number) {
  if (number < 1 || number > 3999) return std::nullopt;
  const std::array<std::string, 10> shapes{"", "0", "00", "000", "01", "1", "10", "100", "1000", "02"};
  std::string numeral;
  for (const char* letters = "IVXLCDM"; number > 0; number /= 10, letters += number > 0 ? 2 : 0) {
    std::string digit = shapes.at(static_cast<std::size_t>(number % 10));
    for (char& c : digit) c = letters[c - '0'];
    numeral.insert(0, digit);
  }
  return numeral;
}
