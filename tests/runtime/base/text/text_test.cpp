#include <gmock/gmock.h>

#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/suggestion.hpp"

namespace tgrun::testing {
namespace {

using namespace std::chrono_literals;

TEST(DurationText, IsReadInEveryUnit) {
  EXPECT_EQ(parse_duration("90"), 90s);
  EXPECT_EQ(parse_duration("0.5"), 500ms);
  EXPECT_EQ(parse_duration("1H 30m"), 90min);
  EXPECT_EQ(parse_duration("2d250ms"), 48h + 250ms);
  for (const char* text : {"", "s", "-1", "1x", "1h30", "1.2.3s", "1e9", "99999999999999999999d"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(DurationText, IsShownInItsTwoLargestUnits) {
  EXPECT_EQ(format_duration(40ms), "40ms");
  EXPECT_EQ(format_duration(2550ms), "2.5s");
  EXPECT_EQ(format_duration(192s), "3m12s");
  EXPECT_EQ(format_duration(2h + 5s), "2h");
}

TEST(Excerpt, KeepsBothEndsAndIsAlwaysUtf8) {
  EXPECT_EQ(excerpt("0123456789abcdef", 8), "01\n[... 8 bytes left out ...]\nabcdef");
  EXPECT_EQ(excerpt("caf\xE9", 8), "caf\uFFFD");
  for (std::size_t size = 0; size < 12; ++size) EXPECT_TRUE(is_utf8(excerpt("€€€€€", size)));
  EXPECT_EQ(headline("€€\nmore", 1), "€…");
  EXPECT_EQ(last_lines("a\nb\nc\n\n", 2), "b\nc");
}

TEST(Suggestion, OffersOnlyANameThatIsNear) {
  const std::array names{"status", "show"};
  EXPECT_EQ(did_you_mean("stauts", names), " Did you mean \"status\"?");
  EXPECT_EQ(did_you_mean("prune", names), "");
}

}  // namespace
}  // namespace tgrun::testing
