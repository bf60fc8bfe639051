#include "cli/mcp/server.hpp"

#include <algorithm>
#include <atomic>
#include <list>
#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <unistd.h>

#include "cli/mcp/wire.hpp"
#include "runtime/json/json_writer.hpp"
#include "runtime/text/suggestion.hpp"

namespace tgrun::cli::mcp {
namespace {

/// An exception fails one call, and not the server.
template <class Work>
std::invoke_result_t<Work> without_exceptions(const Work& work) {
  try {
    return work();
  } catch (const std::exception& exception) {
    return cannot_go_on(std::string("internal error: ") + exception.what());
  }
}

class Server {
 public:
  Server(std::string_view instructions, const std::vector<Tool>& tools)
      : instructions_(instructions), tools_(&tools) {}

  void hear(std::string_view line) {
    const JsonValue message = parser_.parse(line);
    const std::string id = json_source(message["id"]);
    const std::string_view method = json_text(message["method"]);
    calls_.remove_if([](const Call& call) { return call.is_over.load(); });
    if (!is_there(message)) {
      send_error({}, parse_error, "the line is not JSON, or is over 64 MiB");
    } else if (method.empty()) {
      if (!is_there(message["result"]) && !is_there(message["error"]))
        send_error(id, invalid_request, "a message is one object with a \"method\"");
    } else if (!id.empty()) {
      answer(id, method, message["params"]);
    } else if (method == "notifications/cancelled") {
      for (Call& call : calls_) {
        if (call.id == json_source(message["params"]["requestId"])) call.thread.request_stop();
      }
    }
  }

  void finish_calls() const {
    constexpr int interval_ms = 50;
    pollfd output{STDOUT_FILENO, 0, 0};
    for (const Call& call : calls_) {
      while (!call.is_over && ::poll(&output, 1, interval_ms) == 0) {
      }
    }
  }

 private:
  struct Call {
    std::string id;
    std::atomic<bool> is_over = false;
    std::jthread thread;
  };

  void answer(const std::string& id, std::string_view method, JsonValue parameters) {
    if (method == "initialize") {
      send_result(id, greeting(json_text(parameters["protocolVersion"])));
    } else if (method == "ping") {
      send_result(id, "{}");
    } else if (method == "tools/list") {
      send_result(id, catalogue());
    } else if (method == "tools/call") {
      call(id, parameters);
    } else {
      send_error(id, no_such_method, "Method not found");
    }
  }

  [[nodiscard]] std::string greeting(std::string_view asked) const {
    constexpr auto revisions =
        std::to_array<std::string_view>({"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"});
    return json_object([&](JsonWriter& json) {
      json.field("protocolVersion", std::ranges::count(revisions, asked) > 0 ? asked : revisions.front());
      json.key("capabilities").raw(R"({"tools":{}})");
      json.key("serverInfo").raw(R"({"name":"tgrun","version":")" TGRUN_VERSION R"("})");
      if (!instructions_.empty()) json.field("instructions", instructions_);
    });
  }

  [[nodiscard]] std::string catalogue() const {
    return json_object([&](JsonWriter& json) {
      json.key("tools").objects(*tools_, [&](const Tool& tool) {
        json.field("name", tool.name);
        json.field("description", tool.description);
        json.key("inputSchema").raw(tool.schema);
        json.key("annotations").object([&] { json.field("readOnlyHint", tool.only_reads); });
      });
    });
  }

  void call(const std::string& id, JsonValue parameters) {
    const std::string_view name = json_text(parameters["name"]);
    const auto tool = std::ranges::find(*tools_, name, &Tool::name);
    if (tool == tools_->end()) {
      const auto names = *tools_ | std::views::transform(&Tool::name);
      send_error(id, invalid_parameters,
                 fmt::format("there is no tool \"{}\". The tools are: {}", name, fmt::join(names, ", ")));
      return;
    }
    auto reply = without_exceptions([&] { return tool->call(parameters["arguments"]); });
    if (!reply || std::holds_alternative<std::string>(*reply)) {
      send_outcome(
          id, reply ? Result<std::string>(std::get<std::string>(*reply)) : std::unexpected(reply.error()));
      return;
    }
    Call& started = calls_.emplace_back(id);
    started.thread = std::jthread(
        [&started, sequel = std::get<Sequel>(std::move(*reply)),
         token = json_source(parameters["_meta"]["progressToken"])](const std::stop_token& stop) {
          std::uint64_t count = 0;
          const auto outcome = without_exceptions([&] {
            return sequel([&](std::string_view text) { send_progress(token, ++count, text); }, stop);
          });
          if (!stop.stop_requested()) send_outcome(started.id, outcome);
          started.is_over = true;
        });
  }

  std::string_view instructions_;
  const std::vector<Tool>* tools_;
  JsonParser parser_;
  std::list<Call> calls_;
};

}  // namespace

Result<> serve(std::string_view instructions, const std::vector<Tool>& tools) {
  Server server(instructions, tools);
  TGRUN_TRY(read_messages("-", [&](std::string_view line) { server.hear(line); }));
  server.finish_calls();
  return {};
}

}  // namespace tgrun::cli::mcp
