#include "cli/terminal/console.hpp"

#include <gmock/gmock.h>

#include "cli/terminal/table.hpp"
#include "cli/terminal/width.hpp"
#include "runtime/machine/process/shell_words.hpp"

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

TEST(Width, AWideCharacterTakesTwoColumnsAndIsNeverCutInHalf) {
  EXPECT_EQ(cli::width_of("a日本e\u0301"), 6);
  EXPECT_EQ(cli::clipped("日本語", 6), "日本語");
  EXPECT_EQ(cli::clipped("日本語", 4), "日…");
  EXPECT_EQ(cli::clipped("a\tb\nc", 9), "a b c");
  EXPECT_EQ(cli::clipped("abc", 0), "");
  EXPECT_EQ(cli::format_table({{"日本", "x"}, {"abc", "y"}}), "日本  x\nabc   y\n");
}

TEST(Table, ACellStaysOnItsLine) {
  EXPECT_EQ(cli::format_table({{"a", "x\ny"}, {"long", ""}}), "a     x…\nlong\n");
}

}  // namespace
}  // namespace tgrun::testing
