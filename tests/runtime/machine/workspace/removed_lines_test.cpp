#include "runtime/machine/workspace/removed_lines.hpp"

#include <gtest/gtest.h>

namespace tgrun {
namespace {

TEST(RemovedLines, AnAdditionAtEitherEndOfARemovalStaysWithoutIt) {
  EXPECT_EQ(add_beside_removal("x\na\n", {{1, 2}}, {{2, 2, "b\n"}}, false), "x\nb\n");
  EXPECT_EQ(add_beside_removal("x\na\ny", {{1, 2}}, {{1, 1, "b\n"}}, false), "x\nb\ny");
}

TEST(RemovedLines, EditsElsewhereInTheFileComeAlong) {
  EXPECT_EQ(add_beside_removal("1\n2\n3\n4\na\n", {{0, 1, "one\n"}, {4, 5}},
                               {{2, 3, "three\n"}, {5, 5, "b\n"}}, false),
            "one\n2\nthree\n4\nb\n");
}

TEST(RemovedLines, AnyOtherMeetingIsLeftToGit) {
  EXPECT_EQ(add_beside_removal("a\nb\n", {{0, 2}}, {{1, 1, "inside\n"}}, false), std::nullopt);
  EXPECT_EQ(add_beside_removal("a\nb\n", {{0, 1}}, {{1, 2, "changed\n"}}, false), std::nullopt);
  EXPECT_EQ(add_beside_removal("a\nb\n", {{0, 1, "changed\n"}}, {{1, 1, "c\n"}}, false), std::nullopt);
  EXPECT_EQ(add_beside_removal("a\nb\nc\n", {{0, 1}}, {{3, 3, "d\n"}}, false), std::nullopt);
}

TEST(RemovedLines, AUnionBringsNoRemovedLineBack) {
  EXPECT_EQ(add_beside_removal("x\na\nb\ny\n", {{1, 3}}, {{2, 2, "inside\n"}}, true), "x\ninside\ny\n");
}

}  // namespace
}  // namespace tgrun
