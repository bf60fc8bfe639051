#include "runtime/base/text/duration.hpp"

#include <array>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

using namespace std::chrono_literals;
using Fractional = std::chrono::duration<double, Duration::period>;

struct Unit {
  std::string_view suffix;
  Duration length;
};

constexpr std::array<Unit, 5> units{{{"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}}};

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  std::string spelled = to_lower(trim(text));
  if (spelled.find_first_not_of("0123456789.") == std::string::npos) spelled += 's';
  Fractional total{};
  for (std::string_view rest = spelled; !rest.empty(); rest = trim_start(rest)) {
    const auto digits = rest.substr(0, rest.find_first_not_of("0123456789."));
    const auto count = parse_number<double>(digits);
    rest = trim_start(rest.substr(digits.size()));
    const auto* unit = std::ranges::find_if(units, [&](const Unit& u) { return consume(rest, u.suffix); });
    if (!count || unit == units.end()) return std::nullopt;
    total += *count * Fractional(unit->length);
  }
  if (total > std::chrono::years(10)) return std::nullopt;
  return std::chrono::round<Duration>(total);
}

std::string format_duration(Duration duration) {
  if (duration < 1s) return fmt::format("{}ms", std::max(duration, 0ms).count());
  if (duration < 1min) return fmt::format("{}s", static_cast<double>(duration / 100ms) / 10);
  std::size_t large = units.size() - 1;
  while (units.at(large).length > duration) --large;
  const Unit& first = units.at(large);
  const Unit& second = units.at(large - 1);
  const auto rest = duration % first.length / second.length;
  return fmt::format("{}{}", duration / first.length, first.suffix) +
         (rest == 0 ? "" : fmt::format("{}{}", rest, second.suffix));
}

}  // namespace tgrun
