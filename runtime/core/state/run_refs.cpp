#include "runtime/core/state/run_refs.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

std::string RunRefs::attempt(std::string_view task, std::uint32_t number) const {
  constexpr std::size_t max_part_bytes = 240;
  std::string name;
  std::size_t part_start = 0;
  for (const char c : task) {
    if (name.size() - part_start > max_part_bytes) part_start = name.append("%/").size();
    name += is_alnum(c) || c == '-' || c == '_' ? std::string(1, c)
                                                : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return fmt::format("{}attempts/{}/{}", prefix(), name, number);
}

}  // namespace tgrun
