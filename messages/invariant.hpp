#pragma once

#include <cstdio>
#include <cstdlib>

/// An assertion that release builds keep. A run survives the engine's death, but not a wrong decision.
#define TGRUN_ASSERT(...)                                                                                 \
  ((__VA_ARGS__)                                                                                          \
       ? void()                                                                                           \
       : (std::fprintf(stderr, "tgrun: %s:%d: assertion failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__), \
          std::abort()))
