#include "runtime/core/plan/yaml_writer.hpp"

#include <gtest/gtest.h>

namespace tgrun {
namespace {

TEST(YamlWriter, LinesOfTextAreABlockWithOrWithoutALastLineFeed) {
  YamlWriter yaml;
  yaml.map([&] {
    yaml.field("ended", "a\nb\n");
    yaml.field("unended", "a | b\nc");
    yaml.field("word", "Null");
    yaml.text("line").list([&] { yaml.text("a\nb\n").text("c"); }, YamlWriter::Layout::line);
  });
  EXPECT_EQ(yaml.finish(),
            "ended: |\n  a\n  b\nunended: |-\n  a | b\n  c\nword: \"Null\"\nline: [\"a\\nb\\n\", c]\n");
}

}  // namespace
}  // namespace tgrun
