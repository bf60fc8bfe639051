#pragma once

#include <atomic>
#include <list>
#include <string>
#include <thread>
#include <vector>

#include "runtime/base/mcp/tool.hpp"

namespace tgrun::mcp {

/// An MCP server that offers tools, over any transport, to clients with a handshake and without. Its end
/// stops the calls under way, and waits for them.
class Server {
 public:
  /// `send` takes one message, from any thread.
  Server(std::string_view instructions, std::vector<Tool> tools, std::function<void(std::string_view)> send)
      : instructions_(instructions), tools_(std::move(tools)), send_(std::move(send)) {}

  void on_line(std::string_view line);
  [[nodiscard]] bool is_busy() const;

 private:
  struct Call {
    std::string id;
    std::atomic<bool> is_over = false;
    std::jthread thread;
  };

  void answer(const std::string& id, std::string_view method, JsonValue parameters);
  void call(const std::string& id, JsonValue parameters);
  [[nodiscard]] std::string greeting(std::string_view asked) const;
  [[nodiscard]] std::string discovery() const;
  [[nodiscard]] std::string catalogue() const;

  std::string instructions_;
  std::vector<Tool> tools_;
  std::function<void(std::string_view)> send_;
  JsonParser parser_;
  std::list<Call> calls_;
};

}  // namespace tgrun::mcp
