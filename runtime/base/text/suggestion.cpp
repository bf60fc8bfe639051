#include "runtime/base/text/suggestion.hpp"

#include <numeric>
#include <vector>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

std::size_t edit_distance(std::string_view one, std::string_view other, std::size_t limit) {
  if (std::max(one.size(), other.size()) - std::min(one.size(), other.size()) >= limit) return limit;
  const std::string a = to_lower(one);
  const std::string b = to_lower(other);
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

}  // namespace tgrun
