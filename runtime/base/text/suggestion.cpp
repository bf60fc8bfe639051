#include "runtime/base/text/suggestion.hpp"

#include <numeric>
#include <vector>

#include <fmt/core.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours, each counting one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before_last(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before_last[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

Suggestion::Suggestion(std::string_view typed)
    : typed_(to_lower(typed)), distance_to_beat_(std::min<std::size_t>((typed.size() + 1) / 3, 3) + 1) {}

void Suggestion::consider(std::string_view candidate) {
  const auto gap = std::max(candidate.size(), typed_.size()) - std::min(candidate.size(), typed_.size());
  if (gap >= distance_to_beat_) return;
  if (const auto distance = edit_distance(typed_, to_lower(candidate)); distance < distance_to_beat_) {
    distance_to_beat_ = distance;
    best_ = candidate;
  }
}

std::string Suggestion::sentence() const {
  return best_.empty() ? "" : fmt::format(" Did you mean \"{}\"?", best_);
}

}  // namespace tgrun
