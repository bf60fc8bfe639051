#include "runtime/assist/agent/mcp_client.hpp"

#include <csignal>

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"

namespace tgrun::agent {
namespace {

TEST(McpClient, ACallThatGetsNoAnswerIsCancelled) {
  const testing::Scratch scratch;
  // It answers no call. It keeps the line that follows the first, and ends.
  const std::string script = R"(
    read line; echo '{"id":1,"result":{}}'
    read line; read line; echo '{"id":2,"result":{"tools":[{"name":"slow"}]}}'
    read line; head -n 1 > )" +
                             (scratch.root() / "heard").native();
  const auto tools =
      testing::must(mcp_tools_of({.name = "s", .script = script, .call_timeout = Duration(1)}));
  JsonParser parser;
  const auto call = [&] { return tools.at(0).run(parser.parse("{}")).error().message; };
  const auto usual = std::signal(SIGPIPE, SIG_IGN);

  EXPECT_EQ(call(), "the server did not answer in time");
  while (call() != "the server has ended") continue;

  std::ignore = std::signal(SIGPIPE, usual);
  EXPECT_THAT(read_file(scratch.root() / "heard").value_or(""),
              ::testing::HasSubstr(R"("method":"notifications/cancelled","params":{"requestId":3,)"));
}

}  // namespace
}  // namespace tgrun::agent
