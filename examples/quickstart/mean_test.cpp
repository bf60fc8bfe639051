#include "expect.hpp"
#include "stats.hpp"

int main() {
  return expect("mean(1, 2, 6)", mean({1, 2, 6}), 3) ? 0 : 1;
}
