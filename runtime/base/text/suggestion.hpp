#pragma once

#include <string>
#include <string_view>

namespace tgrun {

/// Finds the name that a mistyped one was meant to be.
class Suggestion {
 public:
  explicit Suggestion(std::string_view typed);

  void consider(std::string_view candidate);

  /// ` Did you mean "api"?`, or nothing when no candidate came near.
  [[nodiscard]] std::string sentence() const;

 private:
  std::string typed_;
  std::string best_;
  std::size_t distance_to_beat_;
};

template <class Names>
[[nodiscard]] std::string did_you_mean(std::string_view typed, Names&& candidates) {
  Suggestion suggestion(typed);
  for (const auto& candidate : candidates) suggestion.consider(candidate);
  return suggestion.sentence();
}

}  // namespace tgrun
