#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

namespace tgrun {

/// An enumeration that users see. `names_of` lists its spellings in the order of its values.
template <class E>
concept NamedEnum = requires(E value) { names_of(value); };

template <NamedEnum E>
[[nodiscard]] constexpr std::string_view name_of(E value) {
  return names_of(value).at(std::to_underlying(value));
}

template <NamedEnum E>
[[nodiscard]] constexpr std::optional<E> from_name(std::string_view name) {
  const auto names = names_of(E{});
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<E>(found - names.begin());
}

}  // namespace tgrun
