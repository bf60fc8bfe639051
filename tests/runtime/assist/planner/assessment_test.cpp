#include "runtime/assist/planner/assessment.hpp"

#include <gmock/gmock.h>

namespace tgrun {
namespace {

using ::testing::ElementsAre;

TEST(Assessment, EachPartHasItsCap) {
  EXPECT_EQ(Assessment::of("add fix move merge split rename deploy").score(), 5U);
  EXPECT_EQ(Assessment::of("a.c, src/b.py and `Makefile`; (.gitignore) d.md.").score(), 3U);
  EXPECT_EQ(Assessment::of("first, then, next, finally").score(), 2U);
  EXPECT_EQ(Assessment::of("").score(), 0U);
}

TEST(Assessment, AWordCountsOnceInAnyForm) {
  const Assessment found = Assessment::of("Fix a.c, then FIX a.c, then keep fixing by running it");
  EXPECT_THAT(found.verbs, ElementsAre("fix", "run"));
  EXPECT_EQ(found.score(), 4U);
}

TEST(Assessment, WhatOnlyLooksLikeAnActionOrAFileIsNone) {
  EXPECT_EQ(Assessment::of("Why is the build slow, e.g. in 1.2? See https://example.com, the prefix").score(),
            0U);
  EXPECT_THAT(Assessment::of("update_test.py").verbs, ElementsAre());
}

TEST(Assessment, PortugueseScoresAsEnglishDoes) {
  const Assessment found =
      Assessment::of("Primeiro crie api.go, ENTÃO corrija o teste e após isso publique; escreva docs.md");
  EXPECT_THAT(found.verbs, ElementsAre("criar", "corrigir", "publicar", "escrever"));
  EXPECT_THAT(found.sequencing, ElementsAre("primeiro", "entao", "apos"));
  EXPECT_EQ(
      found.score(),
      Assessment::of("First create api.go, then fix the test and after that publish; write docs.md").score());
}

TEST(Assessment, AGraphIsAdvisedFromSix) {
  EXPECT_FALSE(Assessment::of("add fix move merge split").advises_graph());
  EXPECT_TRUE(Assessment::of("add fix move merge, then split").advises_graph());
}

TEST(Assessment, OneChangeInManyFilesIsAGraph) {
  for (const char* goal : {"Port all of the JavaScript files to TypeScript", "Convert src/*.js to ES modules",
                           "Migrate the 120 components to hooks", "Rewrite every test with pytest",
                           "Migre todos os arquivos para o novo logger"}) {
    EXPECT_TRUE(Assessment::of(goal).advises_graph()) << goal;
  }
  for (const char* goal : {"Port a.js to TypeScript", "Rewrite it so that all tests pass", "Convert 2 files",
                           "How do I migrate all files?", "Log the port in each test"}) {
    EXPECT_FALSE(Assessment::of(goal).advises_graph()) << goal;
  }
  EXPECT_EQ(Assessment::of("First port all files, then add, fix, move and split a.c, b.c, c.c").score(), 10U);
}

TEST(Assessment, AQuestionAsksToBeToldAndOrdersNoChange) {
  for (const char* goal :
       {"Why is the cache slow?", "how do I build and test this?", "Where is the TTL checked",
        "Is src/a.py used anywhere?", "Explain how eviction works", "Can you explain the build?",
        "Find out why it is slow", "How can we make it faster?",
        "The tests hang on CI. What could cause that?", "Por que o cache é lento?"}) {
    EXPECT_TRUE(is_question(goal)) << goal;
  }
  for (const char* goal :
       {"Fix the typo in the README", "Can you fix the typo?", "Could you tidy the imports?",
        "Why is it slow? Make it faster.", "Explain the build in README.md", "Find and fix the leak",
        "What is the bug, and can you fix it?", "Is it out of date? If so, bring it up to date.",
        "README typo - fix?", "Why is it slow? Please sort that out.", "Can we get rid of the logger?",
        "How about adding a test?", "Kannst du das beheben?", "When the list is empty, return 0",
        "Add a ? to the prompt", "Explain the leak and fix it"}) {
    EXPECT_FALSE(is_question(goal)) << goal;
  }
}

}  // namespace
}  // namespace tgrun
