#include "runtime/base/text/path_pattern.hpp"

#include <gmock/gmock.h>

namespace tgrun {
namespace {

TEST(PathPattern, WithoutASlashItCountsAtAnyDepth) {
  EXPECT_TRUE(matches_path("*[Mm]akefile", "GNUmakefile"));
  EXPECT_TRUE(matches_path("*[Mm]akefile", "a/b/Makefile"));
  EXPECT_TRUE(matches_path("tests", "a/tests/b.py"));
  EXPECT_FALSE(matches_path("tests", "a/tests.py"));
}

TEST(PathPattern, WithASlashItCountsFromTheStart) {
  EXPECT_TRUE(matches_path("tests/**", "tests/a/.hidden"));
  EXPECT_FALSE(matches_path("tests/**", "src/tests/a"));
  EXPECT_TRUE(matches_path("src/**/*_test.go", "src/a_test.go"));
  EXPECT_TRUE(matches_path("src/**/*_test.go", "src/a/b/c_test.go"));
  EXPECT_FALSE(matches_path("src/*.go", "src/a/b.go"));
}

TEST(PathPattern, ANameWithBracketsMatchesItself) {
  EXPECT_TRUE(matches_path("pages/[id].tsx", "pages/[id].tsx"));
}

}  // namespace
}  // namespace tgrun
