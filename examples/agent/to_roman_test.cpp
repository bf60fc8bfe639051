#include <cassert>

#include "roman.hpp"

int main() {
  assert(to_roman(4) == "IV");
  assert(to_roman(1994) == "MCMXCIV");
  assert(to_roman(3999) == "MMMCMXCIX");
  assert(!to_roman(0));
  assert(!to_roman(4000));
}
