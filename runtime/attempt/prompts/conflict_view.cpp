#include "runtime/attempt/prompts/conflict_view.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

std::string view_conflicts(std::string_view name, std::string_view text) {
  constexpr std::size_t context = 3;
  std::vector<std::string_view> lines;
  while (!text.empty()) lines.push_back(take_until(text, '\n'));

  std::string view;
  std::size_t shown = 0;
  for (std::size_t start = 0; start < lines.size(); ++start) {
    if (!lines[start].starts_with("<<<<<<<")) continue;
    std::size_t end = start;
    while (end < lines.size() && !lines[end].starts_with(">>>>>>>")) ++end;
    const std::size_t from = std::max(shown, start - std::min(start, context));
    if (view.empty() || from > shown) view += fmt::format("--- {}, from line {}\n", name, from + 1);
    for (shown = from; shown < std::min(end + 1 + context, lines.size()); ++shown)
      view.append(lines[shown]).append("\n");
    start = end;
  }
  return view;
}

}  // namespace tgrun
