#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/plans.hpp"

namespace tgrun::testing {
namespace {

using ::testing::HasSubstr;

TEST(Source, DamageIsAnErrorAndNeverAShorterPlan) {
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"tasks: [{id: a, run: x}]\ntasks: [{id: b, run: x}]",
       "2:1: duplicate key \"tasks\"; the first is on line 1"},
      {"tasks:\n  a: {run: x}\n  a: {run: y}", "3:3: duplicate key \"a\""},
      {R"({"tasks": [{"id": "a", "run": "x", "run": "y"}]})", "duplicate key \"run\""},
      {"tasks:\n- id: a\n  run: \"echo\n- id: b\n  run: y\n", "3:8: unclosed quote"},
      {"tasks:\n- id: a\n  run: 'echo\n- id: b\n  run: y\n", "3:8: unclosed quote"},
      {"tasks:\n- id: a\n  run: \"echo\n- id: b\n  run: y\"\n", "3:8: unclosed quote: it swallows line 4"},
      {"tasks:\n- id: a\n  run: \"echo\n  title: y\"\n", "3:8: unclosed quote"},
      {"tasks:\n- id: a\n  run: \"echo\n- id: b\n  run: \"echo b\"\n", "3:8: unclosed quote"},
      {"tasks: [{id: a, run: x}]\n---\ntasks: [{id: b, run: x}]", "3:1: a second YAML document"},
      {"tasks:\n- {id: a, run: caf\xE9 x}", "2:19: not valid text"},
      {"tasks:\n- id: a\n  run: ! grep x file", "leading !"},
      {"tasks:\n\t- id: a", "not tabs"},
      {"tasks:\n  -\tid: a\n    run: a\n", "2:4: not valid YAML: found a tab after a dash"},
      {"tasks:\n- id: a\n  run: a\n  validation: ![{run: x}]\n", "4:15: YAML reads a leading !"},
      {"tasks:\n- id: a\n  run: \"it\\'s\"\n", "3:11: not valid YAML: unknown escape"},
      {"tasks:\n- id: a\n  run: a\n  : x\n", "4:3: not valid YAML: did not find expected key"},
      {"tasks: [{id: a,, run: x}]", "1:16: not valid YAML: did not find expected key"},
      {"tasks:\n- id: a\n  run: \"\\ud83d\"\n", "invalid Unicode character escape"},
      {"x-a: &a x\ntasks:\n  *a: {run: b}\n", "3:3: an alias that is a key needs a space"},
      {"tasks:\n- id: a\n  run: echo a: b", "needs quotes"},
      {"tasks: &t [*t]", "follows no complete &t"},
      {",", "not valid YAML"},
      {"tasks:\n- id: a\n  run: \"echo", "3:8: unclosed quote"},
      {"tasks:\n- id: a\n  run: 'echo\n---\n", "3:8: unclosed quote"},
      {"tasks:\n- id: a\n  run: x\n  approve\n", "4:3: not valid YAML: could not find expected ':'"},
      {"tasks:\n- id: a\n  approve\n  run: x\n", "3:3: not valid YAML: could not find expected ':'"},
      {"name:\n\"a\"\ntasks: [{id: a, run: x}]", "2:1: not valid YAML"},
      {"tasks:\n- id: a\n  run: &>log make", "3:8: not valid YAML: an anchor's name"},
      {"tasks:\n- id: a\n  run: *.sh", "3:8: the alias *.sh"},
      {"tasks:\n- id: a\n  run: a\x04z", "3:9: not valid text: control characters"},
      {"tasks: [{id: a, run: x},, {id: b, run: x}]", "1:25: not valid YAML"},
      {"tasks: [{id: a, run: x},\nname: n\n", "while parsing a flow sequence (line 1)"},
      {"tasks: [{id: a, run: x}]\n% note\n", "2:1: not valid YAML"},
      {"tasks:\n- id: a\n  run: # later\n\n# next\n- id: b\n  run: x", "3:7: \"run\" is empty"},
      {"tasks:\n- {title: éé, rn: x}", "2:15: unknown key"},
      {"```\ntasks: [{id: a, run: x}]\n", "1:1: unclosed code fence"},
      {"```\ntasks: [{id: a, run: x}]\n```\n```\nmore\n```", "4:1: a second code fence"},
      {R"({"tasks": [{"id": "a", "run": "x"}]})" + "\0 more"s, "NUL"},
      {R"({"tasks": [{"id": "a", "run": "\udc00"}]})", "not a whole character"},
      {R"({"prices": {"\udc00": {"input": 1, "output": 1}}, "tasks": {"a": {"run": "x"}}})",
       "not a whole character"},
      {"tasks:\r- id: a\r  run: \"echo\r- id: b\r  run: y\"\r", "3:8: unclosed quote: it swallows line 4"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(cause)) << text;
}

TEST(Source, AQuoteMaySpanIndentedLinesAndAPromptMayHoldAFence) {
  const auto plan = plan_of(
      "tasks:\n- &a\n  id: a\n  run: \"one\n\n   two\"\n- id: b\n  prompt: |\n    ```\n    x\n    ```\n");
  EXPECT_EQ(plan->tasks.front().run, "one\ntwo");
  EXPECT_EQ(plan->tasks.back().prompt, "```\nx\n```\n");
}

TEST(Source, AScalarIsReadAsYamlDefinesIt) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"|\n   a", "a"},          {">\n   a\n   b\n  ", "a b\n"},    {">+\n   a\n\n", "a\n\n"},
      {"'a\n\n\n   '", "a\n\n"}, {R"("a\_b\N")", "a\u00A0b\u0085"}, {"|\r\n   a\r\n   b\r\n", "a\nb\n"}};
  for (const auto& [yaml, text] : cases)
    EXPECT_EQ(plan_of("tasks:\n- id: a\n  prompt: " + yaml)->tasks.front().prompt, text) << yaml;
  EXPECT_EQ(plan_of("tasks: [{id: a, run: test $? ? a?b}]")->tasks.front().run, "test $? ? a?b");
}

TEST(Source, Utf16IsReadInEitherByteOrder) {
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char c : std::string("tasks: [{id: a, run: caf\xE9}]")) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  EXPECT_EQ(plan_of(little)->tasks.front().run, "café");
  EXPECT_EQ(plan_of(big)->tasks.front().run, "café");
  EXPECT_THAT(refusal_of(little + 'x'), HasSubstr("not valid text"));
}

TEST(Source, AFlowCollectionThatYamlWouldKeepWholeHasALimit) {
  std::string items = "[a";
  for (int item = 0; item < 510'000; ++item) items += ",a";
  EXPECT_THAT(refusal_of("tasks: [{id: a, run: x}]\nx-list:\n- " + items + "]"),
              HasSubstr("limit of 500,000"));
}

TEST(Source, LocationsInsideAFenceAreThoseOfTheFile) {
  EXPECT_THAT(refusal_of("Text.\n\n```yaml\ntasks: [{id: a, rn: x}]\n```\n"),
              HasSubstr("plan.yaml:4:17: unknown key"));
}

TEST(Source, EachLimitIsRefusedByName) {
  EXPECT_THAT(refusal_of(std::string(5'000'000, '[')), HasSubstr("64 levels"));
  EXPECT_THAT(refusal_of("tasks: " + std::string(5'000'000, '[')), HasSubstr("64 levels"));
  EXPECT_THAT(refusal_of(std::string((32 << 20) + 1, '#')), HasSubstr("32 MiB"));
  EXPECT_THAT(refusal_of(std::string((256 << 20) + 1, ' ')), HasSubstr("256 MiB"));

  std::string bomb = "x-0: &a0 [x, x]\n";
  for (int level = 1; level < 50; ++level)
    bomb += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  EXPECT_THAT(refusal_of(bomb), HasSubstr("aliases expanded"));

  std::string crowd = R"({"tasks": [{})";
  for (int task = 0; task < 1'000'000; ++task) crowd += ",{}";
  EXPECT_THAT(refusal_of(crowd + "]}"), HasSubstr("1,000,000 tasks"));
}

TEST(Source, AUnicodeLineSeparatorMakesNoQuoteLookUnclosed) {
  EXPECT_EQ(refusal_of("name: 'a\u2028  b'\ntasks: [{id: a, run: x}]"), "(accepted)");
}

TEST(Source, ACheckOverItsLimitIsRefusedBeforeThePolicyReadsIt) {
  const std::string said =
      refusal_of("tasks: [{id: a, run: x, validation: {run: sudo " + std::string(200'000, 'a') + "}}]");
  EXPECT_THAT(said, HasSubstr("130,000 bytes"));
  EXPECT_THAT(said, ::testing::Not(HasSubstr("policy")));
}

}  // namespace
}  // namespace tgrun::testing
