#pragma once

#include <memory>

#include <sys/types.h>

#include "messages/ids.hpp"
#include "runtime/assist/agent/tool.hpp"
#include "runtime/base/io/descriptor.hpp"

namespace tgrun::agent {

struct McpCommand {
  std::string name;
  std::string script;
  std::vector<std::string> tools;                     ///< If any, the only ones to offer.
  Duration call_patience = std::chrono::minutes(10);  ///< Without a word of progress.
};

/// An MCP server as a child process, spoken to with JSON-RPC on its standard streams.
class McpClient {
 public:
  /// Starts the server, and gives its tools as `<server>__<tool>`. It lives as long as they do.
  [[nodiscard]] static Result<std::vector<Tool>> tools_of(const McpCommand& command);

  McpClient(pid_t pid, Descriptor input, Descriptor output)
      : pid_(pid), input_(std::move(input)), output_(std::move(output)) {}
  McpClient(const McpClient&) = delete;
  McpClient& operator=(const McpClient&) = delete;
  ~McpClient();

 private:
  using Deadline = std::chrono::steady_clock::time_point;

  [[nodiscard]] static Result<std::shared_ptr<McpClient>> start(const std::string& script);
  [[nodiscard]] Result<> greet();
  [[nodiscard]] Result<std::vector<ToolSpec>> list_tools();
  [[nodiscard]] Result<std::string> call(const std::string& tool, Duration patience, JsonValue arguments);

  /// The result lasts until the next request.
  [[nodiscard]] Result<JsonValue> request(std::string_view method, std::string_view parameters,
                                          Duration patience);
  /// The whole response, which may be an error. A request that gets none in time is cancelled.
  [[nodiscard]] Result<JsonValue> exchange(std::string_view method, std::string_view parameters,
                                           Duration patience);
  [[nodiscard]] Result<> send(std::string_view fields) const;
  [[nodiscard]] Result<std::string> next_line(Deadline deadline);

  pid_t pid_;
  Descriptor input_;
  Descriptor output_;
  std::string received_;
  std::string envelope_;  ///< What each request adds to its parameters, where there is no handshake.
  JsonParser parser_;
  std::uint64_t last_id_ = 0;
};

}  // namespace tgrun::agent
