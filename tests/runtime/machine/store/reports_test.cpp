#include "runtime/machine/store/reports.hpp"

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

class Reports : public ::testing::Test {
 protected:
  void provide(const std::vector<std::string>& tasks) const { ASSERT_TRUE(provide_reports(folder, tasks)); }
  [[nodiscard]] std::string text_of(std::string_view task) const {
    return read_file(folder.report(task)).value_or("(no file)");
  }

  Scratch scratch;
  RunFolder folder{scratch.root()};
};

TEST_F(Reports, ASilentTaskHasAnEmptyFileOnlyWhileTheRunLasts) {
  ASSERT_TRUE(write_report(folder, "loud", "words"));
  provide({"loud", "a", "b", "later"});
  ASSERT_TRUE(write_report(folder, "later", "more"));
  EXPECT_EQ(text_of("loud") + text_of("a") + text_of("b") + text_of("later"), "wordsmore");
  remove_empty_reports(folder);
  EXPECT_THAT(list_folder(folder.outputs()),
              ::testing::ElementsAre(folder.report("later"), folder.report("loud")));
}

TEST_F(Reports, AStrayWriteToOneSilentReportDoesNotBecomeThatOfOthers) {
  provide({"a", "b"});
  std::filesystem::permissions(folder.report("a"), std::filesystem::perms::owner_all);
  ASSERT_TRUE(write_file(folder.report("a"), "stray"));
  EXPECT_EQ(text_of("b"), "");
}

}  // namespace
}  // namespace tgrun::testing
