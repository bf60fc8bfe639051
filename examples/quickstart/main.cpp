#include <cstdio>
#include <string>

#include "stats.hpp"

int main(int argc, char** argv) {
  std::vector<double> values;
  for (int i = 1; i < argc; ++i) values.push_back(std::stod(argv[i]));
  if (values.empty()) return 2;
  std::printf("mean %g, median %g\n", mean(values), median(values));
  return 0;
}
