#include <algorithm>
#include <cstdint>

#include "runtime/machine/process/environment.hpp"
#include "tests/fuzz/targets.hpp"

/// One program holds all targets, since libFuzzer owns its arguments and each link takes long.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tgrun::fuzz;
  static const auto* const target =
      std::ranges::find(targets, tgrun::own_variable("TGRUN_FUZZ_TARGET").value_or(""), &Target::name);
  promise(target != targets.end(), "TGRUN_FUZZ_TARGET names a target");
  target->feed({reinterpret_cast<const char*>(data), size});
  return 0;
}
