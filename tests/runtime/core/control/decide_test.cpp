#include "runtime/core/control/decide.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "tests/support/dry_run.hpp"

namespace tgrun::control {
namespace {

using namespace std::chrono_literals;
using namespace tgrun::testing;
using ::testing::HasSubstr;
using ::testing::Not;
using enum Steering::Verb;

/// Feeds the core, and words its commands. Its log syncs at once unless told otherwise.
class LiveRun {
 public:
  explicit LiveRun(std::string_view plan, RunPolicy policy = {.max_workers = 2},
                   Isolation isolation = Isolation::shared)
      : state_(DryRun(plan, isolation).state(), std::move(policy), engine.share) {}

  std::string take(Input input) {
    std::vector<std::string> said;
    std::deque<Input> inputs{std::move(input)};
    for (; !inputs.empty(); inputs.pop_front()) {
      for (const Command& command : decide(state_, std::move(inputs.front()), now)) {
        const std::string words = std::visit([&](const auto& what) { return word(what); }, command);
        if (!words.empty()) said.push_back(words);
        if (!is_log_prompt) continue;
        if (std::holds_alternative<Append>(command))
          inputs.insert(inputs.end(), {Written{run().seq}, Synced{run().seq}});
        if (std::holds_alternative<EndLog>(command)) inputs.emplace_back(LogClosed{});
      }
    }
    return fmt::to_string(fmt::join(said, ", "));
  }

  std::string finish(std::string_view id, StepResult result = green) {
    return take(StepReport{index(id), step(id).dispatch,
                           StepFinished{step(id).role, step(id).dispatch, std::move(result)}});
  }
  std::string lose(std::string_view id, Fault fault = {.cause = "gone"}) {
    return take(StepReport{index(id), step(id).dispatch,
                           StepLost{step(id).role, step(id).dispatch, std::move(fault)}});
  }
  std::string hear(std::string_view id, StepNews news) {
    return take(NewsReport{index(id), std::move(news)});
  }
  std::string down(std::string_view id) { return take(TaskDown{index(id)}); }
  std::string steer(Steering steering) {
    return take(SteeringRequest{Ticket{++tickets_}, std::move(steering)});
  }

  [[nodiscard]] const RunState& run() const { return state_.run(); }
  [[nodiscard]] TaskIndex index(std::string_view id) const { return must(run().find_task(id)); }
  [[nodiscard]] const StepRecord& step(std::string_view id) const { return *state_.step_of(index(id)); }
  [[nodiscard]] std::string_view status(std::string_view id) const {
    return name_of(run().graph.status(index(id)));
  }

  SoleShare engine;
  Timestamp now{1h};
  bool is_log_prompt = true;

 private:
  [[nodiscard]] std::string about(const char* verb, TaskIndex task) const {
    return verb + run().graph.id(task);
  }

  [[nodiscard]] std::string word(const Append& batch) const {
    if (is_log_prompt) return "";
    return batch.sync_now ? "write and sync" : "write";
  }
  [[nodiscard]] static std::string word(const RebuildOrder& /*order*/) { return "rebuild"; }
  [[nodiscard]] static std::string word(const ListOrder& /*order*/) { return "list"; }
  [[nodiscard]] std::string word(const SpawnTask& spawn) const { return about("spawn ", spawn.task); }
  [[nodiscard]] std::string word(const OrderStep& order) const {
    return fmt::format("{} {}", name_of(state_.step_of(order.task)->role), run().graph.id(order.task));
  }
  [[nodiscard]] std::string word(const CutStepShort& cut) const { return about("cut ", cut.task); }
  [[nodiscard]] std::string word(const PassOnDecision& pass) const { return about("pass on to ", pass.task); }
  [[nodiscard]] std::string word(const RetireTask& retire) const { return about("retire ", retire.task); }
  [[nodiscard]] std::string word(const EndLog& /*end*/) const {
    return fmt::format("end {}", name_of(run().status));
  }
  static std::string word(const StopTasks& /*stop*/) { return "stop"; }
  static std::string word(const WakeAfter& wake) { return fmt::format("wake in {} ms", wake.delay.count()); }
  static std::string word(const Finish& finish) {
    return finish.error ? "fail: " + finish.error->message : "finish";
  }
  static std::string word(const AnswerSteering& reply) {
    const char* how = "drop";
    if (reply.answer) how = *reply.answer ? "confirm" : "refuse";
    return fmt::format("{} {}", how, std::to_underlying(reply.ticket));
  }

  State state_;
  std::uint64_t tickets_ = 0;
};

constexpr std::string_view three_commands = "tasks: {a: {run: x, max_attempts: 1}, b: {run: x}, c: {run: x}}";
constexpr std::string_view two_prompts = R"(
worker: claude
budget_usd: 1
tasks:
  a: {prompt: p, agent: researcher, require_review: false}
  b: {prompt: p, agent: researcher, require_review: false}
)";
constexpr std::string_view first_two_start = "spawn a, spawn b, executor a, executor b";

TEST(Control, RunsTasksWithinTheLimitAndEnds) {
  LiveRun live(three_commands);
  EXPECT_EQ(live.take(Begin{}), first_two_start);
  EXPECT_EQ(live.step("a").started, live.now);
  EXPECT_EQ(live.finish("a"), "retire a, spawn c, executor c");
  EXPECT_EQ(live.finish("b"), "retire b");
  EXPECT_EQ(live.finish("c"), "retire c, end done, finish");
}

TEST(Control, ACommandWaitsForTheWriteAndAWorkerForTheSync) {
  LiveRun commands("tasks: {a: {run: x}}");
  commands.is_log_prompt = false;
  EXPECT_EQ(commands.take(Begin{}), "spawn a, write");
  EXPECT_EQ(commands.take(Written{commands.run().seq - 1}), "");
  EXPECT_EQ(commands.take(Written{commands.run().seq}), "executor a");

  LiveRun paid(two_prompts, {});
  paid.is_log_prompt = false;
  EXPECT_EQ(paid.take(Begin{}), "spawn a, write and sync");
  EXPECT_EQ(paid.take(Written{paid.run().seq}), "");
  EXPECT_EQ(paid.take(Synced{paid.run().seq}), "executor a");
}

TEST(Control, AStaleReportChangesNothing) {
  LiveRun live(three_commands);
  live.take(Begin{});
  const DispatchId first = live.step("a").dispatch;
  EXPECT_EQ(live.lose("a"), "executor a");
  const auto seq = live.run().seq;
  EXPECT_EQ(live.take(StepReport{live.index("a"), first, StepFinished{Role::executor, first}}), "");
  EXPECT_EQ(live.run().seq, seq);
}

TEST(Control, WaitsWhileOtherRunsHoldAllWorkers) {
  LiveRun live(three_commands);
  WorkerLimit::Share other(live.engine.limit, [] {});
  other.settle(SoleShare::workers, false);
  EXPECT_EQ(live.take(Begin{}), "");
  other.settle(SoleShare::workers - 1, false);
  EXPECT_EQ(live.take(WorkerFreed{}), "spawn a, executor a");
}

TEST(Control, FailFastStopsTheOthersAndWaitsForThem) {
  LiveRun live(three_commands, {.max_workers = 2, .fail_fast = true});
  live.take(Begin{});
  EXPECT_EQ(live.finish("a", red), "retire a, stop");
  EXPECT_EQ(live.lose("b"), "");
  EXPECT_EQ(live.down("b"), "end failed, finish");
  EXPECT_EQ(live.status("c"), "pending");
}

TEST(Control, AStepThatFinishesDuringAStopIsRecordedAndNoneFollows) {
  LiveRun live("tasks: {a: {run: x, validation: {run: check}}}");
  live.take(Begin{});
  EXPECT_EQ(live.take(CancelRun{15}), "stop");
  EXPECT_EQ(live.finish("a"), "");
  EXPECT_EQ(live.down("a"), "end cancelled, finish");
  EXPECT_NE(live.run().tasks[live.index("a")].attempts.back().last(Role::executor), nullptr);
  EXPECT_EQ(live.run().signal, 15);
}

TEST(Control, ATaskThatLandsDuringAStopIsDone) {
  LiveRun live(three_commands, {}, Isolation::worktree);
  live.take(Begin{});
  live.finish("a", made("start"));
  live.finish("a", made("work"));
  EXPECT_EQ(live.finish("a", made("merged")), "retire a, spawn a, land a");
  EXPECT_EQ(live.take(CancelRun{}), "stop");
  EXPECT_EQ(live.finish("a"), "");
  EXPECT_EQ(live.down("a"), "end cancelled, finish");
  EXPECT_EQ(live.status("a"), "done");
  EXPECT_EQ(live.run().commit_of(live.index("a")), "merged");
}

TEST(Control, AnOrderThatWaitedForTheLogIsNotSentAfterAStop) {
  LiveRun live("tasks: {a: {run: x}}");
  live.is_log_prompt = false;
  live.take(Begin{});
  EXPECT_EQ(live.take(CancelRun{}), "stop");
  EXPECT_EQ(live.take(Written{live.run().seq}), "");
}

TEST(Control, ACrashedTaskEndsTheRunAndItsLogStaysOpen) {
  LiveRun live("tasks: {a: {run: x}}");
  live.take(Begin{});
  EXPECT_THAT(live.take(TaskDown{live.index("a"), true}),
              ::testing::EndsWith("fail: internal error: an actor of task a crashed"));
  EXPECT_EQ(live.run().status, RunStatus::running);
}

TEST(Control, AnActorThatEndsBeforeItsOrderComesHasItsStepRepeated) {
  LiveRun live(three_commands);
  live.take(Begin{});
  EXPECT_EQ(live.down("a"), "spawn a, executor a");
  EXPECT_TRUE(live.run().tasks[live.index("a")].attempts.back().steps.front().lost);
}

TEST(Control, AnActorThatDiesIdleIsOnlyReplaced) {
  LiveRun live("tasks: {a: {run: x}}");
  live.is_log_prompt = false;
  live.take(Begin{});
  EXPECT_EQ(live.down("a"), "spawn a");
  EXPECT_EQ(live.take(Written{live.run().seq}), "executor a");
}

TEST(Control, AFailedLogEndsTheRunOnceItsTasksAreDown) {
  LiveRun live("tasks: {a: {run: x}}");
  live.take(Begin{});
  EXPECT_EQ(live.take(LogFailed{{.message = "the disk is full"}}), "stop");
  EXPECT_EQ(live.down("a"), "fail: the disk is full");
}

TEST(Control, ASpentBudgetCutsShortOnlyWorkersThatReportAsTheyGo) {
  LiveRun live(two_prompts);
  EXPECT_EQ(live.take(Begin{}), first_two_start);
  EXPECT_EQ(live.hear("a", StepUsage{live.step("a").dispatch, {.cost_usd = 0.5}}), "");
  EXPECT_EQ(live.hear("a", StepUsage{live.step("a").dispatch, {.cost_usd = 1}}), "cut a");
  EXPECT_EQ(live.lose("a"), "retire a");
  EXPECT_EQ(live.finish("b", {.usage = Usage{.cost_usd = 1}}), "retire b, end interrupted, finish");
  EXPECT_EQ(live.status("b"), "done");
  EXPECT_THAT(live.run().cause, HasSubstr("is used up"));
}

TEST(Control, AWorkerThatHidesItsCostStopsARunWithABudget) {
  LiveRun live(two_prompts, {});
  live.take(Begin{});
  EXPECT_EQ(live.finish("a"), "stop");
  EXPECT_EQ(live.down("a"), "end interrupted, finish");
  EXPECT_THAT(live.run().cause, HasSubstr("did not report what it cost"));
}

TEST(Control, AProviderIsTriedAgainWhenTheInputsTimeSaysSo) {
  LiveRun live(two_prompts, {});
  live.take(Begin{});
  EXPECT_EQ(live.lose("a", {Fault::Kind::provider, "overloaded", 1min}), "retire a, wake in 1000 ms");
  EXPECT_EQ(live.take(WakeDue{}), "wake in 1000 ms");
  live.now += 10min;
  EXPECT_THAT(live.take(WakeDue{}), HasSubstr("executor a"));
}

TEST(Control, TheClosingGateWaitsAWhileForTheNextApproval) {
  LiveRun live(R"(
worker: claude
tasks:
  a: {prompt: p, validation: [{run: a}], require_review: false, approve: true}
  b: {prompt: p, validation: [{run: b}], require_review: false, approve: true}
  c: {prompt: p, validation: [{run: c}], require_review: false, approve: true}
)",
               {});
  live.take(Begin{});
  for (const char* id : {"a", "b", "c"}) {
    while (live.status(id) != "waiting") live.finish(id);
  }

  EXPECT_EQ(live.steer({approve, "a"}), "spawn a, retire a, wake in 1000 ms, confirm 1");
  live.now += 9s;
  EXPECT_EQ(live.take(WakeDue{}), "wake in 1000 ms");
  live.now += 1s;
  EXPECT_EQ(live.take(WakeDue{}), "spawn a, closing_gate a");
  live.finish("a");

  EXPECT_THAT(live.steer({approve, "b"}), Not(HasSubstr("closing_gate")));
  EXPECT_THAT(live.steer({approve, "c"}), HasSubstr("closing_gate b"));
}

TEST(Control, ASteeringWaitsForItsTasksStepAndLaterOnesWaitForIt) {
  LiveRun live(three_commands);
  live.take(Begin{});
  EXPECT_EQ(live.steer({cancel, "a"}), "cut a");
  EXPECT_EQ(live.steer({skip, "unknown"}), "");
  EXPECT_EQ(live.finish("b"), "retire b");
  EXPECT_EQ(live.status("a"), "running");
  EXPECT_EQ(live.lose("a"), "retire a, refuse 2, spawn c, executor c, confirm 1");
  EXPECT_EQ(live.status("a"), "failed");
}

TEST(Control, ASteeringIsConfirmedOnlyOnceItIsSynced) {
  LiveRun live(three_commands);
  live.take(Begin{});
  live.is_log_prompt = false;
  EXPECT_EQ(live.steer({skip, "c"}), "write and sync");
  EXPECT_EQ(live.take(Written{live.run().seq}), "");
  EXPECT_EQ(live.take(Synced{live.run().seq}), "confirm 1");
}

TEST(Control, AStopLeavesWaitingSteeringsToTheStoppedRun) {
  LiveRun live(three_commands);
  live.take(Begin{});
  live.steer({skip, "a"});
  EXPECT_EQ(live.steer({cancel}), "stop, confirm 2, drop 1");
}

TEST(Control, APauseHoldsATaskBetweenTwoSteps) {
  LiveRun live("tasks: {a: {run: x, validation: {run: check}}}");
  live.take(Begin{});
  EXPECT_EQ(live.steer({Steering::Verb::pause}), "confirm 1");
  EXPECT_EQ(live.finish("a"), "");
  EXPECT_EQ(live.steer({resume}), "gate a, confirm 2");
}

TEST(Control, AHeldCallFreesItsWorkerAndGoesOnOnceThereIsRoom) {
  LiveRun live(three_commands, {});
  live.take(Begin{});
  EXPECT_EQ(live.hear("a", CallHeld{live.step("a").dispatch, 1}), "spawn b, executor b");
  EXPECT_EQ(live.steer({approve, "a"}), "confirm 1");
  EXPECT_EQ(live.finish("b"), "retire b, pass on to a");
}

}  // namespace
}  // namespace tgrun::control
