#include <map>
#include <regex>

#include "roman.hpp"

std::optional<int> from_roman(const std::string& numeral) {
  const std::regex standard("M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})");
  if (numeral.empty() || !std::regex_match(numeral, standard)) return std::nullopt;
  const std::map<char, int> values{{'I', 1},   {'V', 5},   {'X', 10},  {'L', 50},
                                   {'C', 100}, {'D', 500}, {'M', 1000}};
  int total = 0;
  int last = 0;
  for (const char letter : numeral) {
    const int value = values.at(letter);
    total += value > last ? value - (2 * last) : value;
    last = value;
  }
  return total;
}
