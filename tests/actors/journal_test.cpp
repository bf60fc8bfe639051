#include "actors/journal.hpp"

#include "tests/actors/run_fixture.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;

class JournalTest : public RunFixture {
 protected:
  void append(std::uint64_t seq, bool sync_now = false) { tell(journal, Append{{{.seq = seq}}, sync_now}); }

  JournalHandle journal = spawn<Journal>(run, owner<JournalClient>());
};

TEST_F(JournalTest, WhatComesDuringAWriteIsWrittenTogetherAndSyncedLater) {
  for (const std::uint64_t seq : {1U, 2U, 3U}) append(seq);
  scheduler.run();
  EXPECT_TRUE(log->calls.empty());
  settle();
  EXPECT_THAT(log->calls, ElementsAre("1-1", "2-3"));
  EXPECT_EQ(heard<Written>().back().seq, 3);
  EXPECT_TRUE(heard<Synced>().empty());
  tick();
  EXPECT_EQ(heard<Synced>().at(0).seq, 3);
}

TEST_F(JournalTest, ItSyncsAtOnceWhenAsked) {
  append(1, true);
  settle();
  EXPECT_EQ(heard<Synced>().at(0).seq, 1);
}

TEST_F(JournalTest, TheLastEventsWaitForThoseBeforeThem) {
  append(1);
  append(2);
  send(journal, CloseLog{{{.seq = 3}}, [] { return Result<>(); }});
  EXPECT_THAT(log->calls, ElementsAre("1-1", "2-2", "3-3", "sync"));
  EXPECT_EQ(heard<LogClosed>().size(), 1);
}

TEST_F(JournalTest, NothingIsWrittenAfterAFailure) {
  log->appending = cannot_go_on("the disk is full");
  append(1);
  append(2);
  settle();
  EXPECT_THAT(log->calls, ElementsAre("1-1"));
  EXPECT_EQ(heard<LogFailed>().at(0).error.message, "the disk is full");
}

}  // namespace
}  // namespace tgrun::testing
