#include "runtime/attempt/workers/json_reply.hpp"

#include <gmock/gmock.h>

namespace tgrun {
namespace {

Transcript told_by(const JsonReply& reply) {
  static const WorkerSpec worker;
  Transcript transcript(worker, {});
  reply.write_to(transcript);
  return transcript;
}

Transcript told_after(bool is_review, std::initializer_list<std::string_view> texts) {
  JsonReply reply(is_review);
  for (const std::string_view text : texts) reply.on_text(text);
  return told_by(reply);
}

TEST(JsonReply, TheLastObjectGivesThePlainReportAndTheQuestion) {
  const Transcript said = told_after(false, {R"({"report":"Starting.","question":"May I?"})",
                                             "```json\n{\"report\":\"A\\nB\",\"question\":\" Why? \"}\n```"});
  EXPECT_EQ(std::tie(said.report, said.question), std::tuple("A\nB", "Why?"));
  EXPECT_EQ(told_after(false, {R"({"report":"Done.","question":"None."})"}).question, "");
}

TEST(JsonReply, PlainTextAndOtherJsonAreTheReportAsTheyStand) {
  for (const char* text : {"I looked.\nBLOCKED: why?", R"({"report":"x","rows":3})", R"({"report":[1]})"}) {
    const Transcript said = told_after(false, {R"({"report":"Starting.","question":"May I?"})", text});
    EXPECT_EQ(std::tie(said.report, said.question), std::tuple(text, ""));
  }
}

TEST(JsonReply, AReportThatCameBeforeAShorterFieldIsKept) {
  EXPECT_EQ(told_after(false, {"The parser is in lex.c.", R"({"report":"See above.","question":""})"}).report,
            "The parser is in lex.c.\n\nSee above.");
}

TEST(JsonReply, AnAfterwordCountsOnlyIfItAsksOrJudges) {
  JsonReply reply;
  reply.on_text("My report.");
  reply.on_text_after_reminder("I have no such tool.");
  EXPECT_EQ(told_by(reply).report, "My report.");
  reply.on_text_after_reminder("BLOCKED: why?");
  EXPECT_EQ(told_by(reply).report, "My report.\n\nBLOCKED: why?");
}

TEST(JsonReply, AFailInTextOutlastsToolCallsAndAPass) {
  JsonReply reply(true);
  reply.on_text("VERDICT: FAIL — red");
  reply.on_tool_call();
  reply.on_text(R"({"review":"Fine.","outcome":"PASS","evidence":"green"})");
  const Transcript said = told_by(reply);
  EXPECT_EQ(said.report, "VERDICT: FAIL — red\n\nFine.");
  EXPECT_EQ(said.verdict.value().evidence, "green");
}

TEST(JsonReply, APassNeedsItsWordAndEvidenceAndAFailOnlyItsWord) {
  for (const char* text : {R"({"review":"","outcome":"PASS","evidence":" "})",
                           R"({"review":"x","outcome":"PASS or FAIL","evidence":"x"})", R"({"review":"x"})"})
    EXPECT_FALSE(told_after(true, {text}).verdict.has_value()) << text;
  EXPECT_EQ(told_after(true, {R"({"outcome":"fail"})"}).verdict.value().outcome, Outcome::fail);
}

}  // namespace

}  // namespace tgrun
