#include <atomic>
#include <csignal>
#include <fstream>
#include <future>
#include <latch>
#include <sstream>

#include <malloc.h>
#include <spawn.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>

#include "host.hpp"

namespace tgrun::testing {
namespace {

using Guest = Host;

constexpr const char* mixed_plan = "tasks: {good: {run: echo out; echo err >&2}, bad: {run: exit 7}}";

std::ptrdiff_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

/// All that belongs to the host.
std::string process_state() {
  std::ostringstream state;
  state << std::filesystem::current_path() << " descriptors " << entries_in("/proc/self/fd");
  for (char** entry = environ; *entry != nullptr; ++entry) state << *entry;
  for (int signal = 1; signal < SIGSYS; ++signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    state << ' ' << (action.sa_handler == SIG_DFL);
  }
  siginfo_t child{};
  state << " has children " << (::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0);
  spdlog::apply_all([&](const auto& logger) { state << " logger " << logger->name(); });
  return state.str();
}

/// A thread that was joined may still be listed for a moment.
void await_one_thread() {
#ifdef __SANITIZE_THREAD__
  await([] { return entries_in("/proc/self/task") <= 2; });  // TSan has one of its own.
#else
  await([] { return entries_in("/proc/self/task") == 1; });
#endif
}

TEST_F(Guest, ItPrintsNothingAndLeavesTheProcessAsItWas) {
  std::ostringstream logged;
  options.logger =
      std::make_shared<spdlog::logger>("host", std::make_shared<spdlog::sinks::ostream_sink_mt>(logged));
  const std::string before = process_state();
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  const RunReport end = run(mixed_plan);
  destroy_engine();
  EXPECT_EQ(::testing::internal::GetCapturedStderr() + ::testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(process_state(), before);
  EXPECT_THAT(logged.str(), ::testing::HasSubstr("[host] [info] run " + end.id()));
}

TEST_F(Guest, ItReapsNoChildOfTheHosts) {
  pid_t child = 0;
  std::string program = "/bin/false";
  std::array<char*, 2> argv{program.data(), nullptr};
  ASSERT_EQ(::posix_spawn(&child, argv[0], nullptr, nullptr, argv.data(), environ), 0);
  run(mixed_plan);
  destroy_engine();
  int status = 0;
  ASSERT_EQ(::waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 1);
}

TEST_F(Guest, ItsResultsAreRightWhenTheHostIgnoresSigchld) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  const RunReport end = run(mixed_plan);
  destroy_engine();
  std::ignore = std::signal(SIGCHLD, before);
  EXPECT_EQ(must(end.task("bad")).cause, "the command exited with status 7");
  EXPECT_EQ(must(end.result("good")), "out\n");
}

TEST_F(Guest, OneThreadCanDestroyItWhileThoseThatMadeAndUsedItLiveOn) {
  std::latch used(1);
  std::latch destroyed(1);
  engine();
  const std::jthread user([&] {
    run(mixed_plan);
    used.count_down();
    destroyed.wait();
  });
  used.wait();
  auto destruction = std::async(std::launch::async, [&] { destroy_engine(); });
  EXPECT_EQ(destruction.wait_for(std::chrono::minutes(1)), std::future_status::ready);
  destroyed.count_down();
}

/// Does `round` until all that is made on first use is there and malloc's caches are full, and then `count`
/// times.
void expect_no_leak(int count, const std::function<void()>& round) {
  constexpr std::size_t slack_bytes = 16'000;
  ::mallopt(M_ARENA_MAX, 1);  // Or each new arena would count as memory in use.
  for (int i = 0; i <= count / 4; ++i) round();
  await_one_thread();
  const std::string state = process_state();
  const std::size_t heap = ::mallinfo2().uordblks;
  for (int i = 0; i < count; ++i) round();
  await_one_thread();
  EXPECT_EQ(process_state(), state);
  EXPECT_LE(::mallinfo2().uordblks, heap + slack_bytes);
}

TEST_F(Guest, AHundredRunsAtOnceKeepToTheLimitAndLeakNothing) {
  std::atomic<int> inside = 0;
  std::atomic<int> over_the_limit = 0;
  options.callbacks.gates["g"] = [&](const Job&) {
    over_the_limit += static_cast<int>(++inside > 4);
    std::this_thread::yield();
    return --inside, "";
  };
  expect_no_leak(2, [&] {
    const auto plan =
        plan_of("validation: {call: g}\ntasks: {a: {run: 'true', approve: true}, b: {run: 'true'}}");
    std::vector<tgrun::Run> runs;
    runs.reserve(100);
    for (int i = 0; i < 100; ++i)
      runs.push_back(must(engine().start({.plan = plan, .subscriber = [](const Event&) {}})));
    // None can end before it is approved, so all are live together.
    for (const tgrun::Run& live : runs)
      await([&] { return live.steer({Steering::Verb::approve, "a"}).has_value(); });
    for (const tgrun::Run& live : runs) EXPECT_EQ(must(live.wait()).status(), RunStatus::done);
    destroy_engine();
  });
  EXPECT_EQ(over_the_limit, 0);
}

TEST_F(Guest, OneEngineHoldsNoMoreAfterManyRunsThanAfterAFew) {
  const auto plan = plan_of("memory: off\ntasks: {a: {run: 'true'}}");
  const auto descriptors_after = [&](int count) {
    for (int i = 0; i < count; ++i) must(must(engine().start({.plan = plan})).wait());
    return entries_in("/proc/self/fd");
  };
  const auto few = descriptors_after(3);
  EXPECT_EQ(descriptors_after(100), few);
  EXPECT_LT(entries_in("/proc/self/task"), 30);
}

TEST_F(Guest, AThousandEnginesLeakNothing) {
  int number = 0;
  expect_no_leak(1000, [&] {
    options.store = must(Storage::in_memory());
    const tgrun::Run live = start("memory: off\ntasks: {a: {run: 'true'}}");
    if (++number % 2 == 1) must(live.wait());
    destroy_engine();
  });
}

}  // namespace
}  // namespace tgrun::testing
