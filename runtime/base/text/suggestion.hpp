#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace tgrun {

/// Insertions, deletions, replacements and swaps of neighbours, each counting one, whatever the case. It is
/// exact only below `limit`.
[[nodiscard]] std::size_t edit_distance(std::string_view one, std::string_view other, std::size_t limit);

/// ` Did you mean "api"?` for a mistyped name, or nothing when no candidate comes near.
template <class Names>
[[nodiscard]] std::string did_you_mean(std::string_view typed, Names&& candidates) {
  std::string best;
  std::size_t to_beat = std::min<std::size_t>((typed.size() + 1) / 3, 3) + 1;
  for (const auto& candidate : candidates) {
    const std::size_t distance = edit_distance(typed, candidate, to_beat);
    if (distance >= to_beat) continue;
    to_beat = distance;
    best = candidate;
  }
  return best.empty() ? "" : " Did you mean \"" + best + "\"?";
}

}  // namespace tgrun
