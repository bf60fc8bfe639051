#include <iostream>

#include "roman.hpp"

int main(int argc, char** argv) {
  const std::string word = argc == 2 ? argv[1] : "";
  const bool is_number =
      !word.empty() && word.size() < 5 && word.find_first_not_of("0123456789") == std::string::npos;
  if (const auto numeral = to_roman(is_number ? std::stoi(word) : 0)) {
    std::cout << *numeral << '\n';
  } else if (const auto number = from_roman(word)) {
    std::cout << *number << '\n';
  } else {
    std::cerr << "give a number from 1 to 3999, or a Roman numeral\n";
    return 2;
  }
  return 0;
}
