#include "cli/terminal/console.hpp"

#include <gmock/gmock.h>

#include "cli/terminal/table.hpp"
#include "runtime/process/shell_words.hpp"

namespace tgrun::testing {
namespace {

TEST(Console, TextCannotDriveTheTerminal) {
  EXPECT_EQ(cli::printable("\x1B[1;31mred\x1B[0m\tü\r\n"), "red\tü\n");
  EXPECT_EQ(cli::printable("\x1B]0;title\a\x1B[2J\rover\xC2\x9B\xFF"),
            "\\x1b]0;title\\x07\\x1b[2J\\x0dover\\x9b\uFFFD");
}

TEST(Console, AWordIsQuotedForTheShellOnlyWhereItMustBe) {
  EXPECT_EQ(shell_word("api-v1.2"), "api-v1.2");
  EXPECT_EQ(shell_word("a;$(b)'"), R"('a;$(b)'\''')");
}

TEST(Table, ACellStaysOnItsLine) {
  EXPECT_EQ(cli::format_table({{"a", "x\ny"}, {"long", ""}}), "a     x…\nlong\n");
}

}  // namespace
}  // namespace tgrun::testing
