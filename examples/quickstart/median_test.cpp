#include "expect.hpp"
#include "stats.hpp"

int main() {
  const bool odd = expect("median(9, 1, 2)", median({9, 1, 2}), 2);
  const bool even = expect("median(9, 1, 4, 2)", median({9, 1, 4, 2}), 3);
  return odd && even ? 0 : 1;
}
