#include "runtime/context/verdict.hpp"

#include <gmock/gmock.h>

namespace tgrun::testing {
namespace {

std::string outcome_of(std::string_view reply) {
  const auto verdict = parse_verdict(reply);
  return verdict ? std::string(name_of(verdict->outcome)) + ": " + verdict->evidence : "none";
}

TEST(Verdict, APassIsFoundInItsUsualDressings) {
  for (const char* reply :
       {"VERDICT: PASS — seen", "Fine.\r\n\r\nverdict: pass - seen\r\n", "**VERDICT: PASS** — seen",
        "**Verdict:** PASS: seen", "## VERDICT: **PASS**—seen", "_VERDICT_ PASS seen",
        "**VERDICT: PASS — seen**", "## Verdict\nVERDICT: PASS – seen",
        "```\nVERDICT: FAIL — quoted\n```\n> VERDICT: FAIL — quoted\nVERDICT: PASS — seen"}) {
    EXPECT_EQ(outcome_of(reply), "PASS: seen") << reply;
  }
  EXPECT_EQ(outcome_of("VERDICT: PASS — no test can fail"), "PASS: no test can fail");
  EXPECT_EQ(outcome_of("VERDICT: PASS — 测试通过"), "PASS: 测试通过");
}

TEST(Verdict, AnyFailLineWins) {
  EXPECT_EQ(outcome_of("VERDICT: FAIL — the tests do not pass"), "FAIL: the tests do not pass");
  EXPECT_EQ(outcome_of("VERDICT: FAIL — no\nVERDICT: PASS — yes"), "FAIL: no");
  EXPECT_EQ(outcome_of("VERDICT: PASS — yes\rVERDICT: FAIL — no"), "FAIL: no");
  EXPECT_EQ(outcome_of("VERDICT: PASS — yes\n      VERDICT: FAIL"), "FAIL: ");
}

TEST(Verdict, ALineThatIsMeantAsAVerdictAndIsNoPassVoidsAPass) {
  for (const std::string doubt :
       {"VERDICT: `FAIL` — no", "VERDICT: ❌ FAIL", "VERDICT: NOT PASS", "- VERDICT: FAIL — no",
        "VERDICT: PASS / FAIL", "VERDICT: PASS or FAIL, I cannot tell", "Verdict: pass is not warranted.",
        "VERDICT: PASS — <evidence>"}) {
    EXPECT_EQ(outcome_of(doubt), "none") << doubt;
    EXPECT_EQ(outcome_of("VERDICT: PASS — in part\n" + doubt), "none") << doubt;
  }
}

TEST(Verdict, AnUnclearReplyIsNone) {
  for (const char* reply : {"",
                            "PASS",
                            "Looks good to me.",
                            "VERDICT: PASS",
                            "VERDICT: PASS — ",
                            "VERDICT: PASS — ✅",
                            "VERDICT: PASSED — x",
                            "VERDICT: PASS/FAIL — x",
                            "VERDICT: PASS-ish — x",
                            "VERDICT: PASS? x",
                            "VERDICT: NOT PASS — x",
                            "VERDICTS: PASS — x",
                            "My VERDICT: PASS — x",
                            "> VERDICT: PASS — x",
                            "```\nVERDICT: PASS — x\n```",
                            "````\n```\nVERDICT: PASS — x",
                            "~~~\n```\nVERDICT: PASS — x",
                            "    VERDICT: PASS — x",
                            "VERDICT:\nPASS — x",
                            "VERDICT: FAILED — x\nVERDICT: PASS — y"}) {
    EXPECT_EQ(outcome_of(reply), "none") << reply;
  }
}

}  // namespace
}  // namespace tgrun::testing
