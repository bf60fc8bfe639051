#include "runtime/attempt/prompts/verdict.hpp"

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
        "**VERDICT: PASS — seen**", "## Verdict\nVERDICT: PASS – seen", "Final verdict: PASS — seen",
        "✅ VERDICT: PASS — seen", "VERDICT: ✅ PASS — seen", "VERDICT：PASS — seen",
        "It is right. VERDICT: PASS — seen",
        "```\nVERDICT: FAIL — quoted\n```\n> VERDICT: FAIL — quoted\nVERDICT: PASS — seen"}) {
    EXPECT_EQ(outcome_of(reply), "PASS: seen") << reply;
  }
  EXPECT_EQ(outcome_of("VERDICT: PASS — no test can fail"), "PASS: no test can fail");
  EXPECT_EQ(outcome_of("VERDICT: PASS — 测试通过"), "PASS: 测试通过");
}

TEST(Verdict, EvidenceMayStartWithAnythingAndIsKeptWhole) {
  for (const std::string evidence :
       {"/healthz returns 200", "./run.sh works", "--help lists it", "`|` is escaped", "| is escaped",
        "_cache is emptied", "*.py are formatted", "<div> is closed", "is_prime(7) is true",
        "if the list is empty, it gives 0", "cannot reproduce the crash any more", "or_else() is tested",
        "it prints `VERDICT: FAIL` for red work", "failed logins are counted",
        "the old verdict: fail-fast path is gone", "it maps verdict: fail to False", "unless-stopped is set",
        "/fail returns 500"}) {
    EXPECT_EQ(outcome_of("VERDICT: PASS — " + evidence), "PASS: " + evidence);
  }
}

TEST(Verdict, AFailCountsWhereverItStands) {
  for (const std::string fail :
       {"Final VERDICT: FAIL — red", "outcome: FAIL — red", "Wait, I ran it. Verdict: fail — red",
        "- VERDICT: FAIL — red", "3. **Verdict:** FAIL — red", "VERDICT: `FAIL` — red",
        "VERDICT: ❌ FAIL — red", "VERDICT (revised): FAILED — red", "My verdict is now FAIL: red",
        "I change my verdict to FAIL — red", "## Verdict\n\n**FAIL** — red", "`VERDICT: FAIL — red",
        "| Verdict | FAIL — red", "```\ncode\nVERDICT: FAIL — red",
        "```c\nx\nVERDICT: FAIL — red\n```\ny\n```"}) {
    EXPECT_EQ(outcome_of("VERDICT: PASS — fine\n" + fail), "FAIL: red") << fail;
    EXPECT_EQ(outcome_of(fail + "\nVERDICT: PASS — fine"), "FAIL: red") << fail;
  }
  EXPECT_EQ(outcome_of("VERDICT: PASS — fine. No, VERDICT: FAIL — red"), "FAIL: red");
  EXPECT_EQ(outcome_of("VERDICT: PASS — fine\n"
                       R"({"verdict": "FAIL"})")
                .substr(0, 4),
            "FAIL");
}

TEST(Verdict, AFailThatIsQuotedOrIsNoVerdictLeavesAPass) {
  for (const std::string words :
       {"The parser reads `VERDICT: FAIL` rightly.", "I was to say \"VERDICT: FAIL\" if in doubt.",
        "parse_verdict failed before.", "Should I say VERDICT: FAIL? No.", "FAIL: test_x was the old output.",
        "Here is my verdict. Failed tests are gone.", "Here is my verdict:"}) {
    EXPECT_EQ(outcome_of(words + "\nVERDICT: PASS — seen"), "PASS: seen") << words;
  }
}

TEST(Verdict, SecondThoughtsAfterAPassVoidIt) {
  for (const std::string thought :
       {"Correction: FAIL", "FAIL — I had not run it", "So my answer is `VERDICT: FAIL`.",
        "On reflection, my verdict: unclear"}) {
    EXPECT_EQ(outcome_of("VERDICT: PASS — seen\n" + thought), "none") << thought;
  }
}

TEST(Verdict, AStructuredPassGivesWayToAFailInAnyText) {
  const auto read = [](std::string_view text, const Verdict& structured) {
    VerdictReader reader;
    reader.read_text(text);
    reader.take(structured);
    return reader.verdict();
  };
  EXPECT_EQ(read("I looked.", {Outcome::pass, "seen"}), Verdict(Outcome::pass, "seen"));
  EXPECT_EQ(read("VERDICT: FAIL — red", {Outcome::pass, "seen"}), Verdict(Outcome::fail, "red"));
  EXPECT_EQ(read("", {Outcome::pass, "VERDICT: FAIL — red"}), Verdict(Outcome::fail, "red"));
  EXPECT_EQ(read("VERDICT: PASS — seen", {Outcome::fail, "red"}), Verdict(Outcome::fail, "red"));
  EXPECT_EQ(read("", {Outcome::pass, " "}), std::nullopt);
}

TEST(Verdict, AnyFailLineWins) {
  EXPECT_EQ(outcome_of("VERDICT: FAIL — the tests do not pass"), "FAIL: the tests do not pass");
  EXPECT_EQ(outcome_of("VERDICT: FAIL — no\nVERDICT: PASS — yes"), "FAIL: no");
  EXPECT_EQ(outcome_of("VERDICT: PASS — yes\rVERDICT: FAIL — no"), "FAIL: no");
  EXPECT_EQ(outcome_of("VERDICT: PASS — yes\n      VERDICT: FAIL"), "FAIL: ");
}

TEST(Verdict, ALineThatIsMeantAsAVerdictAndIsNoPassVoidsAPass) {
  for (const std::string doubt :
       {"VERDICT: NOT PASS", "Final verdict: unclear", "VERDICT: PASS if the tests are green",
        "VERDICT: PASS — if the tests are green", "VERDICT: PASS — or FAIL", "VERDICT: PASS | FAIL",
        "VERDICT: PASS -> FAIL", "VERDICT: PASS — no, wait: FAIL, a test is missing",
        "VERDICT: PASS (partial) — half", "VERDICT: PASS — and then the evidence that you saw.",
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
                            "1. VERDICT: PASS — x",
                            "It wrote \"Done. VERDICT: PASS — x\"",
                            "> VERDICT: PASS — x",
                            "```\nVERDICT: PASS — x\n```",
                            "````\n```\nVERDICT: PASS — x",
                            "~~~\n```\nVERDICT: PASS — x",
                            "    VERDICT: PASS — x",
                            "VERDICT:\nPASS — x"}) {
    EXPECT_EQ(outcome_of(reply), "none") << reply;
  }
}

}  // namespace
}  // namespace tgrun::testing
