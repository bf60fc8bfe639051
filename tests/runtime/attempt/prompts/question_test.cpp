#include "runtime/attempt/prompts/question.hpp"

#include <gmock/gmock.h>

namespace tgrun::testing {
namespace {

TEST(Question, IsFoundInItsUsualDressings) {
  for (const char* reply :
       {"BLOCKED: which one?", "I read it.\r\n\r\nBLOCKED: which one?\r\n\r\n", "**BLOCKED:** which one?",
        "**BLOCKED: which one?**", "`BLOCKED: which one?`", "## BLOCKED — which one?", "Blocked: which one?",
        "I cannot go on. BLOCKED: which one?", "- BLOCKED: which one?", "🚫 BLOCKED: which one?",
        "BLOCKED:\nwhich one?", "```\nan open fence\nBLOCKED: which one?", "\uFEFFBLOCKED: which one?"}) {
    EXPECT_EQ(parse_question(reply), "which one?") << reply;
  }
}

TEST(Question, GoesOnOverTheLinesThatStillAsk) {
  for (const std::string question :
       {"pick one\n- this\n2. that", "the test wants 5.\nIs it right?", "which?\n\nOptions:\n1. a\n2. b",
        "it contradicts the test.\nPlease tell me which to follow.", "which?\nI have not changed any files.",
        "the test expects 3 but the task\nsays 4.", "why?\n```\nAssertionError\n```", "why?\n---",
        "不清楚。\n哪一个？"}) {
    EXPECT_EQ(parse_question("BLOCKED: " + question), question);
  }
}

TEST(Question, AReplyThatOnlyMentionsTheWordAsksNothing) {
  for (const char* reply :
       {"", "Done.", "BLOCKED: no database\nThen I started one, and it is done.", "> BLOCKED: why?",
        "The log says:\n```\nBLOCKED: 10.0.0.1\n```", "It prints BLOCKED: and the address",
        "Passed: 3\nBlocked: 0", "All done.\nBLOCKED: none", "BLOCKED: nothing, all is done.",
        "BLOCKED: which?\nNever mind, I found it.", "BLOCKED: so I thought\nbut I made the file",
        "- BLOCKED: 3 addresses", "```\nBLOCKED: why?\n```\nWant more?", "UNBLOCKED: all?",
        "BLOCKED_USERS: 3"}) {
    EXPECT_EQ(parse_question(reply), "") << reply;
  }
}

TEST(Question, AWorkerThatIsBlockedWithoutSayingWhyHasStillNotHandedInItsWork) {
  EXPECT_NE(parse_question("I cannot go on.\nBLOCKED:"), "");
}

}  // namespace
}  // namespace tgrun::testing
