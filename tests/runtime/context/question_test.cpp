#include "runtime/context/question.hpp"

#include <gmock/gmock.h>

namespace tgrun::testing {
namespace {

TEST(Question, IsFoundInItsUsualDressings) {
  for (const char* reply :
       {"BLOCKED: which one?", "I read it.\r\n\r\nBLOCKED: which one?\r\n\r\n", "**BLOCKED:** which one?",
        "**BLOCKED: which one?**", "`BLOCKED: which one?`", "## BLOCKED — which one?", "Blocked: which one?",
        "BLOCKED:\nwhich one?", "```\nan open fence\nBLOCKED: which one?", "\uFEFFBLOCKED: which one?"}) {
    EXPECT_EQ(parse_question(reply), "which one?") << reply;
  }
}

TEST(Question, GoesOnOverItsChoicesOrUpToItsMark) {
  EXPECT_EQ(parse_question("BLOCKED: pick one\n- this\n2. that"), "pick one\n- this\n2. that");
  EXPECT_EQ(parse_question("BLOCKED: the test wants 5.\nIs it right?"), "the test wants 5.\nIs it right?");
}

TEST(Question, AReplyThatOnlyMentionsTheWordAsksNothing) {
  for (const char* reply :
       {"", "Done.", "BLOCKED: no database\nThen I started one, and it is done.", "> BLOCKED: why?",
        "The log says:\n```\nBLOCKED: 10.0.0.1\n```", "It prints BLOCKED: and the address",
        "Passed: 3\nBlocked: 0", "All done.\nBLOCKED: none", "UNBLOCKED: all", "BLOCKED_USERS: 3"}) {
    EXPECT_EQ(parse_question(reply), "") << reply;
  }
}

TEST(Question, AWorkerThatIsBlockedWithoutSayingWhyHasStillNotHandedInItsWork) {
  EXPECT_NE(parse_question("I cannot go on.\nBLOCKED:"), "");
}

}  // namespace
}  // namespace tgrun::testing
