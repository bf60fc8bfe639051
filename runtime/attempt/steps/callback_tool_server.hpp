#pragma once

#include <mutex>
#include <string>

#include "messages/callbacks.hpp"
#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/tail.hpp"
#include "runtime/base/mcp/server.hpp"

namespace tgrun {

/// Serves one tool of the embedding program to a worker. What the worker starts as its MCP server only copies
/// its streams to and from two files, since files reach into the sandbox and onto another node.
class CallbackToolServer {
 public:
  CallbackToolServer(const Path& folder, const std::string& name, const CallbackTool& tool, const Job& job);

  /// The shell script of that server.
  [[nodiscard]] static std::string script(const Path& folder, const std::string& name);

  [[nodiscard]] Result<> open();
  void look();

 private:
  Tail requests_;
  Path replies_file_;
  Descriptor replies_;  ///< Kept open, since a worker could put a link in its place.
  std::mutex mutex_;
  mcp::Server server_;
};

}  // namespace tgrun
