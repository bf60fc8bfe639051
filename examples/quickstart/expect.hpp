#pragma once

#include <cstdio>

inline bool expect(const char* call, double actual, double wanted) {
  std::printf("%s: %s is %g, expected %g\n", actual == wanted ? "ok" : "FAILED", call, actual, wanted);
  return actual == wanted;
}
