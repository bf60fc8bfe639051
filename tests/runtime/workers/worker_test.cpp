#include "runtime/workers/worker.hpp"

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

Path recorded(const std::string& name) {
  return Path(TGRUN_SOURCE_DIR) / "tests/runtime/workers/recorded" / (name + ".jsonl");
}

Reply reply_of(WorkerKind kind, const Path& output) {
  return must(Worker::of({.kind = kind})->read(output));
}

TEST(Worker, BothClisReportTheSameTokensForTheSameTwoCalls) {
  for (const WorkerKind kind : {WorkerKind::claude, WorkerKind::codex}) {
    const Reply reply = reply_of(kind, recorded(std::string(name_of(kind)) + "_success"));
    EXPECT_EQ(reply.report, "I wrote a.txt.");
    EXPECT_EQ(reply.failure + reply.transport_fault, "");
    const Usage usage = reply.usage.value();
    EXPECT_EQ(std::tuple(usage.input_tokens, usage.cached_tokens, usage.output_tokens),
              std::tuple(1400U, 600U, 80U));
    EXPECT_EQ(usage.cost_usd, kind == WorkerKind::claude ? std::optional(0.00732) : std::nullopt);
  }
}

TEST(Worker, AnApiErrorOrOutputCutShortIsATransportFault) {
  const Scratch scratch;
  for (const WorkerKind kind : {WorkerKind::claude, WorkerKind::codex}) {
    const std::string name(name_of(kind));
    EXPECT_THAT(reply_of(kind, recorded(name + "_api_error")).transport_fault,
                HasSubstr("refused by the test"));
    const std::string whole = must(read_file(recorded(name + "_success")));
    EXPECT_EQ(reply_of(kind, scratch.write("cut", whole.substr(0, whole.size() - 9))).transport_fault,
              ended_without_result);
    EXPECT_EQ(reply_of(kind, scratch / "nothing").transport_fault, ended_without_result);
    EXPECT_EQ(reply_of(kind, scratch.write("noisy", "warning \xFF\n[1]\n" + whole + "bye")).report,
              "I wrote a.txt.");
  }
}

TEST(Worker, ClaudesMadeUpCostIsUnknownAndItsOwnLimitIsAFailure) {
  EXPECT_EQ(reply_of(WorkerKind::claude, recorded("claude_unpriced_model")).usage.value().cost_usd,
            std::nullopt);
  const Reply limited = reply_of(WorkerKind::claude, recorded("claude_max_turns"));
  EXPECT_THAT(limited.failure, HasSubstr("error_max_turns"));
  EXPECT_EQ(limited.transport_fault, "");
}

TEST(Worker, AReviewerIsReadOnly) {
  const auto line = [](WorkerKind kind, Role role) {
    return Worker::of({.kind = kind, .model = "m"})->command_line(role);
  };
  EXPECT_THAT(line(WorkerKind::claude, Role::reviewer),
              AllOf(Contains("--restricted"), Not(Contains("Bash")), Contains("m")));
  EXPECT_THAT(line(WorkerKind::claude, Role::executor), Contains("acceptEdits"));
  EXPECT_THAT(line(WorkerKind::codex, Role::reviewer),
              AllOf(Contains("read-only"), Not(Contains("workspace-write"))));
  EXPECT_THAT(line(WorkerKind::codex, Role::executor), Contains("workspace-write"));
}

}  // namespace
}  // namespace tgrun::testing
