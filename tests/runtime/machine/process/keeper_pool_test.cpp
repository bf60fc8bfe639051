#include "runtime/machine/process/keeper_pool.hpp"

#include <csignal>
#include <future>

#include <gmock/gmock.h>

#include "runtime/attempt/workers/worker.hpp"
#include "runtime/machine/process/environment.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

using ::testing::HasSubstr;

using End = ProcessResult::End;

class KeeperPoolTest : public ::testing::Test {
 protected:
  [[nodiscard]] ProcessSpec shell(std::string script) const {
    return {.argv = shell_command(std::move(script)),
            .environment = Environment().entries(),
            .directory = scratch.root(),
            .output_file = scratch / "out",
            .error_file = scratch / "err"};
  }

  std::future<ProcessResult> start(const ProcessSpec& spec, const StopTokens& stop = {}) {
    const auto promise = std::make_shared<std::promise<ProcessResult>>();
    pool->launch(spec, stop, [promise](ProcessResult result) { promise->set_value(std::move(result)); });
    return promise->get_future();
  }

  Scratch scratch;
  std::unique_ptr<KeeperPool> pool = must(KeeperPool::create());
};

TEST_F(KeeperPoolTest, KeepsTheStreamsApartAndMakesNoFileForASilentOne) {
  const ProcessResult result = start(shell("echo oops >&2; exit 7")).get();
  EXPECT_EQ(result.exit.code, 7);
  EXPECT_EQ(result.error_bytes, 5);
  EXPECT_EQ(scratch.read("err"), "oops\n");
  EXPECT_FALSE(path_exists(scratch / "out"));
}

TEST_F(KeeperPoolTest, ReusesAKeeper) {
  start(shell("echo $PPID > first")).get();
  start(shell("echo $PPID > second")).get();
  EXPECT_EQ(scratch.read("first"), scratch.read("second"));
}

TEST_F(KeeperPoolTest, AProcessThatExitsCleanlyOnItsTimeoutHasStillTimedOut) {
  ProcessSpec spec = shell("trap 'exit 0' TERM; sleep 600 & wait");
  spec.timeout = Duration(200);
  const Exit exit = start(spec).get().exit;
  EXPECT_TRUE(exit.timed_out);
  EXPECT_EQ(exit.code, 124);
}

TEST_F(KeeperPoolTest, AStopThatCameFirstStartsNothing) {
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(start(shell("touch ran"), {.terminate = stop.get_token()}).get().end, End::stopped);
  EXPECT_FALSE(path_exists(scratch / "ran"));
}

TEST_F(KeeperPoolTest, FailuresAroundTheProcessAreNotTheProcesses) {
  ProcessSpec homeless = shell("true");
  homeless.directory = scratch / "gone";
  EXPECT_EQ(start(homeless).get().end, End::mishap);
  ProcessSpec loud = shell("yes");
  loud.output_file = "/dev/full";
  EXPECT_THAT(start(loud).get().cause, HasSubstr("No space left"));
}

TEST_F(KeeperPoolTest, ExitStatusesAreRightWhileTheHostIgnoresSigchld) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(start(shell("exit 1")).get().exit.code, 1);
  EXPECT_EQ(start(shell("kill -SEGV $$")).get().exit.signal, SIGSEGV);
  std::ignore = std::signal(SIGCHLD, before);
}

}  // namespace
}  // namespace tgrun::testing
