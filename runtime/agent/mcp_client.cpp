#include "runtime/agent/mcp_client.hpp"

#include <array>
#include <csignal>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "messages/worker_spec.hpp"
#include "runtime/agent/child.hpp"
#include "runtime/json/json_writer.hpp"
#include "runtime/text/ascii.hpp"

namespace tgrun::agent {
namespace {

constexpr Duration start_patience = std::chrono::minutes(2);  // npx may have to download it first.
constexpr Duration call_patience = std::chrono::minutes(10);

/// Both APIs take 64 letters, digits, _ and -.
std::string offered_name(const std::string& server, const std::string& tool,
                         const std::vector<Tool>& others) {
  constexpr std::size_t max_bytes = 60;
  std::string name = fmt::format("{}__{}", server, tool).substr(0, max_bytes);
  std::ranges::replace_if(name, [](char c) { return !is_alnum(c) && c != '-'; }, '_');
  const bool is_taken =
      std::ranges::any_of(others, [&](const Tool& other) { return other.spec.name == name; });
  return is_taken ? name + std::to_string(others.size()) : name;
}

}  // namespace

Result<std::vector<Tool>> McpClient::tools_of(const McpCommand& command) {
  const auto client = TGRUN_TRY(start(command.script));
  const auto specs = TGRUN_TRY(client->list_tools());
  for (const std::string& wanted : command.tools) {
    if (find_named(specs, wanted) == nullptr) return bad_input(fmt::format("it has no tool \"{}\"", wanted));
  }
  std::vector<Tool> tools;
  for (const ToolSpec& spec : specs) {
    if (!command.tools.empty() && std::ranges::count(command.tools, spec.name) == 0) continue;
    tools.push_back({{offered_name(command.name, spec.name, tools), spec.description, spec.schema},
                     std::bind_front(&McpClient::call, client, spec.name)});
  }
  return tools;
}

Result<std::shared_ptr<McpClient>> McpClient::start(const std::string& script) {
  auto [pid, input, output] = TGRUN_TRY(PipedChild::start(script));
  auto client = std::make_shared<McpClient>(pid, std::move(input), std::move(output));
  TGRUN_TRY(client->request(
      "initialize",
      R"({"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"tgrun","version":"1"}})",
      start_patience));
  TGRUN_TRY(client->send(R"("method":"notifications/initialized")"));
  return client;
}

McpClient::~McpClient() {
  if (pid_ != 0) ::kill(-pid_, SIGTERM);
}

Result<std::vector<ToolSpec>> McpClient::list_tools() {
  constexpr int max_pages = 100;
  std::vector<ToolSpec> specs;
  std::string parameters = "{}";
  for (int page = 0; page < max_pages; ++page) {
    const JsonValue result = TGRUN_TRY(request("tools/list", parameters, start_patience));
    for (const JsonValue& tool : json_items(result["tools"])) {
      specs.push_back(
          {std::string(json_text(tool["name"])), std::string(json_text(tool["description"])),
           tool["inputSchema"].is_object() ? json_source(tool["inputSchema"]) : R"({"type":"object"})"});
    }
    if (json_text(result["nextCursor"]).empty()) return specs;
    parameters = fmt::format(R"({{"cursor":{}}})", json_source(result["nextCursor"]));
  }
  return bad_input("its list of tools has no end");
}

Result<std::string> McpClient::call(const std::string& tool, JsonValue arguments) {
  const std::string parameters = json_object([&](JsonWriter& json) {
    json.field("name", tool);
    json.key("arguments").raw(json_source(arguments));
    json.key("_meta").raw(fmt::format(R"({{"progressToken":{}}})", last_id_ + 1));
  });
  const JsonValue result = TGRUN_TRY(request("tools/call", parameters, call_patience));
  std::string text;
  for (const JsonValue& part : json_items(result["content"])) {
    const JsonValue words = is_there(part["resource"]) ? part["resource"]["text"] : part["text"];
    text += is_there(words)
                ? fmt::format("{}\n", json_text(words))
                : fmt::format("[{} {}, not shown]\n", json_text(part["type"]), json_text(part["uri"]));
  }
  if (text.empty()) text = json_source(result["structuredContent"]);
  if (json_flag_of(result["isError"])) return bad_input(text);
  return text;
}

Result<JsonValue> McpClient::request(std::string_view method, std::string_view parameters,
                                     Duration patience) {
  TGRUN_TRY(send(fmt::format(R"("id":{},"method":"{}","params":{})", ++last_id_, method, parameters)));
  for (Deadline deadline = std::chrono::steady_clock::now() + patience;;) {
    const JsonValue message = parser_.parse(TGRUN_TRY(next_line(deadline)));
    const std::string id = json_source(message["id"]);
    if (json_text(message["method"]) == "notifications/progress")
      deadline = std::chrono::steady_clock::now() + patience;
    if (const std::string_view asked = json_text(message["method"]); !asked.empty() && !id.empty()) {
      TGRUN_TRY(send(fmt::format(
          R"("id":{},{})", id,
          asked == "ping" ? R"("result":{})" : R"("error":{"code":-32601,"message":"Method not found"})")));
    } else if (id == std::to_string(last_id_)) {
      if (is_there(message["error"])) return bad_input(std::string(json_text(message["error"]["message"])));
      return Result<JsonValue>(std::in_place, message["result"]);
    }
  }
}

Result<> McpClient::send(std::string_view fields) const {
  if (!input_.write_all(fmt::format("{{\"jsonrpc\":\"2.0\",{}}}\n", fields)))
    return bad_input("the server has ended");
  return {};
}

Result<std::string> McpClient::next_line(Deadline deadline) {
  constexpr std::size_t max_line_bytes = std::size_t{64} << 20;
  std::array<char, 65536> buffer;
  for (std::size_t searched = 0; received_.find('\n', searched) == std::string::npos;) {
    searched = received_.size();
    const auto left = std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
    pollfd source{output_.get(), POLLIN, 0};
    if (left <= Duration() || ::poll(&source, 1, static_cast<int>(left.count())) == 0)
      return bad_input("the server did not answer in time");
    const auto count = output_.read_some(buffer);
    if (count <= 0) return bad_input("the server has ended");
    if (searched > max_line_bytes) return bad_input("the server's answer is over 64 MiB");
    received_.append(buffer.data(), static_cast<std::size_t>(count));
  }
  std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return line;
}

}  // namespace tgrun::agent
