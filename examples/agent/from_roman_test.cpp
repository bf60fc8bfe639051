#include <cassert>

#include "roman.hpp"

int main() {
  assert(from_roman("XLII") == 42);
  assert(from_roman("MMMCMXCIX") == 3999);
  assert(!from_roman(""));
  assert(!from_roman("IIII"));
  assert(!from_roman("IC"));
}
