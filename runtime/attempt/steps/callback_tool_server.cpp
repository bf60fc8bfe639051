#include "runtime/attempt/steps/callback_tool_server.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "runtime/base/concurrency/guarded.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

Path requests_of(const Path& folder, const std::string& name) {
  return folder / (name + ".requests");
}
Path replies_of(const Path& folder, const std::string& name) {
  return folder / (name + ".replies");
}

mcp::Tool as_served(const std::string& name, const CallbackTool& tool, const Job& job) {
  return {name, tool.description, tool.schema, [&tool, job](JsonValue arguments) -> Result<mcp::Reply> {
            return mcp::Continuation([&tool, job, json = is_there(arguments) ? json_source(arguments) : "{}"](
                                         const mcp::OnProgress& /*progress*/, const std::stop_token& stop) {
              Job stoppable = job;
              stoppable.stop = stop;
              return guarded([&] { return tool.call(stoppable, json); }, "the tool threw: ");
            });
          }};
}

}  // namespace

CallbackToolServer::CallbackToolServer(const Path& folder, const std::string& name, const CallbackTool& tool,
                                       const Job& job)
    : requests_(requests_of(folder, name)),
      replies_file_(replies_of(folder, name)),
      server_({}, {as_served(name, tool, job)}, [this](std::string_view line) {
        const std::scoped_lock lock(mutex_);
        std::ignore = replies_.write_all(fmt::format("{}\n", line));
      }) {}

std::string CallbackToolServer::script(const Path& folder, const std::string& name) {
  // A server that is started again passes over the replies to its forerunner.
  return fmt::format("exec 3<{}\ncat <&3 >/dev/null\ntail -c +1 -f -s 0.05 --pid=$$ <&3 &\nexec cat >>{}\n",
                     shell_word(replies_of(folder, name).native()),
                     shell_word(requests_of(folder, name).native()));
}

Result<> CallbackToolServer::open() {
  replies_ = Descriptor::open(replies_file_, O_WRONLY | O_CREAT | O_APPEND);
  if (!replies_) return cannot_go_on(errno_message("write", replies_file_.native()));
  return {};
}

void CallbackToolServer::look() {
  requests_.read([&](std::string_view line) { server_.on_line(line); });
}

}  // namespace tgrun
