#include "runtime/base/io/lines.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;

TEST(Lines, ALongLineIsCutAndTheNextKeepsItsPlace) {
  const Scratch scratch;
  std::vector<std::string> seen;
  must(
      read_lines(scratch.write("f", "a\n" + std::string(200'000, 'b') + "\n\nend"), 3, [&](const Line& line) {
        seen.push_back(fmt::format("{} {} {} {}", line.number, line.offset, line.terminated, line.text));
        return true;
      }));
  EXPECT_THAT(seen, ElementsAre("1 0 true a", "2 2 true bbb", "3 200003 true ", "4 200004 false end"));
}

TEST(Lines, ALineWithoutAnEndIsRefusedAtTheLimit) {
  const auto read = read_lines(
      "/dev/zero", 1U << 20U, [](const Line& /*line*/) { return true; }, {.number = 1}, LongLine::refuse);
  EXPECT_EQ(error_of(read), "/dev/zero:1: the line is longer than 1 MiB");
}

}  // namespace
}  // namespace tgrun::testing
