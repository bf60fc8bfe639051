#include "messages/rare.hpp"

#include <string>

#include <gtest/gtest.h>

namespace tgrun::testing {
namespace {

TEST(Rare, IsTheDefaultUntilItIsSet) {
  Rare<std::string> text;
  EXPECT_EQ(*text, "");
  text.edit() += "set";
  EXPECT_EQ(*text, "set");
  EXPECT_EQ(*Rare<std::string>(), "");
  text = {};
  EXPECT_EQ(*text, "");
}

TEST(Rare, IsCopiedAndComparedAsItsValue) {
  const Rare<std::string> original("a");
  Rare<std::string> copy = original;
  EXPECT_EQ(copy, original);
  copy.edit().clear();
  EXPECT_EQ(*original, "a");
  EXPECT_NE(copy, original);
  EXPECT_EQ(copy, Rare<std::string>());
}

}  // namespace
}  // namespace tgrun::testing
