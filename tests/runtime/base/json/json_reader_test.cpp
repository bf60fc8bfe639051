#include "runtime/base/json/json_reader.hpp"

#include <gtest/gtest.h>

namespace tgrun {
namespace {

TEST(JsonParser, HalfAnEmojiCostsOnlyItself) {
  JsonParser parser;
  EXPECT_EQ(json_text(parser.parse(R"("a\ud83d")")), "a\uFFFD");
  EXPECT_EQ(json_text(parser.parse(R"("\uDE00b")")), "\uFFFDb");
  EXPECT_EQ(json_text(parser.parse(R"("\ud83d\ud83d\ude00\ude00")")), "\uFFFD\U0001F600\uFFFD");
  EXPECT_EQ(json_text(parser.parse(R"("\\ud83d \ud7ff")")), "\\ud83d \uD7FF");
  EXPECT_FALSE(is_there(parser.parse(R"("\ud83)")));
}

}  // namespace
}  // namespace tgrun
