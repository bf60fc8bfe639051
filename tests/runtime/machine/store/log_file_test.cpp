#include "runtime/machine/store/log_file.hpp"

#include <gmock/gmock.h>

#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/event_encoder.hpp"
#include "tests/support/dry_run.hpp"

namespace tgrun::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view plan = R"(
name: all keys
max_parallel: 2
env: {A: "${B}"}
context: notes.md
validation: prose
worker: [w, codex]
reviewer: c
workers: {w: {run: x, env: {C: d}}, c: {kind: claude, model: m, args: [a, ""]}}
phases: [{id: p, title: P}]
tasks:
  - {id: é, title: "t\n\"", phase: p, prompt: p, locks: l, context: c, env: {E: f}, timeout: 5, priority: 9,
     worker: w, reviewer: w, validation: {run: r, expect: e, timeout: 1}}
  - {id: b, deps: é, run: x}
)";

class LogFileTest : public ::testing::Test {
 protected:
  void SetUp() override {
    run.play("é", {green,
                   {.exit = {137, 9, true},
                    .errors = std::string("a\0b", 3),
                    .failure = "f",
                    .usage = Usage{1, 2, 3, 0.1}}});
    run.lose("é");
    run.play("é", {green, green, green, passed});
    events = run.take_events();
    for (const Event& event : events) encode_event(event, text);
  }

  Result<Replay> replay(std::string_view content) { return replay_log(scratch.write("log", content)); }

  Scratch scratch;
  DryRun run{plan};
  std::vector<Event> events;
  std::string text;
};

TEST_F(LogFileTest, AReplayGivesTheLiveState) {
  const RunState state = must(replay(text)).state;
  EXPECT_EQ(*state.plan, *run.state().plan);
  EXPECT_EQ(status_json(state), status_json(run.state()));
}

TEST_F(LogFileTest, ALongLogStopsAndFailsAtTheRightLine) {
  constexpr std::size_t count = 8000;
  std::vector<std::string> notes;
  std::vector<std::size_t> offsets;
  for (std::size_t note = 0; note < count; ++note) {
    notes.push_back(std::to_string(note) + std::string(note == 7000 ? 300'000 : 100, 'x'));
    offsets.push_back(text.size());
    encode_event({.body = NoteAdded{notes.back()}, .task = "b", .seq = events.size() + note + 1}, text);
  }
  EXPECT_TRUE(
      std::ranges::equal(*must(replay(text)).state.tasks.back().decisions, notes, {}, &Decision::text));
  EXPECT_EQ(must(replay_log(scratch.write("log", text), 2500)).state.seq, 2500);
  EXPECT_EQ(must(replay(text.substr(0, offsets[6000] + 9))).torn_at, offsets[6000]);
  for (const std::size_t note : {10U, 5000U, 7000U, 7999U}) {
    std::string damaged = text;
    damaged[damaged.find("xxx", offsets[note])] = 'y';
    const auto refused = replay(damaged);
    ASSERT_FALSE(refused);
    EXPECT_THAT(refused.error().message,
                HasSubstr(":" + std::to_string(events.size() + note + 1) + ": the line is damaged"));
  }
}

TEST_F(LogFileTest, ALogCutAtAnyByteGoesOnToTheSameBytes) {
  for (std::size_t size = 0; size <= text.size(); ++size) {
    LogFile log(scratch.write("log", text.substr(0, size)));
    const auto kept = must(log.recover()).seq;
    must(log.append(std::span(events).subspan(kept)));
    ASSERT_EQ(scratch.read("log"), text) << "cut at " << size;
  }
}

TEST_F(LogFileTest, AnyChangedByteIsReportedWithItsLineAndTheFileIsLeftAlone) {
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    if (text[at] == '\n') continue;
    std::string damaged = text;
    damaged[at] ^= 1;
    const auto line = 1 + std::ranges::count(text.substr(0, at), '\n');
    ASSERT_THAT(error_of(LogFile(scratch.write("log", damaged)).recover()),
                HasSubstr("log:" + std::to_string(line) + ": "));
    ASSERT_EQ(scratch.read("log"), damaged);
  }
}

TEST_F(LogFileTest, AMissingLineAndANewerFormatAreNamed) {
  const auto second = text.find('\n') + 1;
  EXPECT_THAT(error_of(replay(text.substr(0, second) + text.substr(text.find('\n', second) + 1))),
              HasSubstr("seq is 3 where 2 is next"));
  EXPECT_THAT(error_of(replay("{\"format\":2}\n")), HasSubstr("log:1: the log has format 2, which is newer"));
}

TEST_F(LogFileTest, ALogThatAnEditorSavedReadsTheSame) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : text) saved += c == '\n' ? "\r\n\r\n" : std::string(1, c);
  EXPECT_EQ(status_json(must(replay(saved)).state), status_json(run.state()));
}

}  // namespace
}  // namespace tgrun::testing
