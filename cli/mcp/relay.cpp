#include "cli/mcp/relay.hpp"

#include <algorithm>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include "cli/mcp/standard_streams.hpp"
#include "runtime/assist/agent/child.hpp"
#include "runtime/base/io/tail.hpp"
#include "runtime/base/json/json_merge.hpp"
#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/mcp/protocol.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun::cli::serving {
namespace {

using namespace std::chrono_literals;
using namespace mcp;

/// A tool goes by every name under which a user may have seen it.
bool fits(const std::string& pattern, const std::string& server, std::string_view tool) {
  std::string_view bare = tool;
  consume(bare, server + '_');
  std::vector<std::string> names{server};
  for (const std::string& prefix :
       {std::string(), server + '/', server + '.', server + "__", "mcp__" + server + "__"})
    names.insert(names.end(), {prefix + std::string(tool), prefix + std::string(bare)});
  return std::ranges::any_of(names, [&](const std::string& name) {
    return ::fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
  });
}

class CallFilter {
 public:
  CallFilter(const Relay& relay, Descriptor to_server)
      : relay_(&relay), to_server_(std::move(to_server)), decisions_(relay.decisions) {
    std::ranges::copy_if(relay.ask, std::back_inserter(unseen_),
                         [](const std::string& pattern) { return pattern.contains('/'); });
  }

  void on_worker_line(std::string_view line) {
    JsonParser parser;
    const JsonValue message = parser.parse(line);
    const JsonValue parameters = message["params"];
    const std::string_view method = json_text(message["method"]);
    const std::scoped_lock lock(mutex_);
    if (method == "notifications/cancelled") withdraw(json_source(parameters["requestId"]));
    if (!message.is_object()) {
      send_line(
          error_message({}, invalid_request, "a message is one JSON object"));  // A batch could hide a call.
    } else if (method == "tools/call" && !relay_->offers(json_text(parameters["name"]))) {
      send_line(outcome_message(json_source(message["id"]),
                                bad_input("This tool is not granted, so the call was denied.")));
    } else if (method == "tools/call" && relay_->holds(json_text(parameters["name"]))) {
      hold(line, json_source(message["id"]), parameters);
    } else {
      pass(line);
    }
  }

  /// A misspelled tool under `ask` would leave the one that was meant unguarded, so its list is refused.
  void on_server_line(std::string_view line) {
    JsonParser parser;
    const JsonValue message = parser.parse(unseen_.empty() && relay_->only.empty() ? "" : line);
    const JsonValue tools = message["result"]["tools"];
    for (const JsonValue& tool : json_items(tools))
      std::erase_if(unseen_, [&](const std::string& pattern) {
        return fits(pattern, relay_->server, json_text(tool["name"]));
      });
    if (unseen_.empty() || !tools.is_array() || is_there(message["result"]["nextCursor"])) {
      send_line(tools.is_array() && !relay_->only.empty() ? with_only_offered(line, tools) : line);
    } else {
      send_line(
          error_message(json_source(message["id"]), invalid_parameters,
                        fmt::format("\"ask\" names {}, and the server has no such tool", unseen_.front())));
    }
  }

  void look() {
    const std::scoped_lock lock(mutex_);
    decisions_.read([&](std::string_view line) {
      JsonParser parser;
      const JsonValue decision = parser.parse(line);
      const auto call = held_.extract(std::string(json_text(decision["id"])));
      if (!call) return;
      json_flag_of(decision["approved"])
          ? pass(call.mapped().line)
          : send_line(
                outcome_message(call.mapped().request,
                                bad_input(fmt::format("A person rejected this call, so it was not made: {}",
                                                      json_text(decision["why"])))));
    });
    // A client that hears of progress goes on waiting.
    if (std::chrono::steady_clock::now() < next_progress_) return;
    next_progress_ = std::chrono::steady_clock::now() + 15s;
    for (const auto& [id, call] : held_) {
      if (!call.token.empty())
        send_line(progress_message(call.token, ++progress_count_, "The call waits for a person."));
    }
  }

 private:
  struct Held {
    std::string line;
    std::string request;
    std::string token;
  };

  [[nodiscard]] std::string with_only_offered(std::string_view line, JsonValue tools) const {
    const std::string offered = json_value([&](JsonWriter& json) {
      json.array([&] {
        for (const JsonValue& tool : json_items(tools)) {
          if (relay_->offers(json_text(tool["name"]))) json.raw(json_source(tool));
        }
      });
    });
    return merged_json(line, json_object({{"result", {{"tools", RawJson{offered}}}}}));
  }

  void pass(std::string_view line) const { std::ignore = to_server_.write_all(fmt::format("{}\n", line)); }

  void hold(std::string_view line, const std::string& request, JsonValue parameters) {
    // A relay that is started again must not take the last one's decisions for its own.
    const std::string id = fmt::format("{}-{}-{}", relay_->server, ::getpid(), ++count_);
    const std::string arguments =
        is_there(parameters["arguments"]) ? json_source(parameters["arguments"]) : "{}";
    const std::string_view tool = json_text(parameters["name"]);
    const std::string call = json_object(
        {{"id", id}, {"server", relay_->server}, {"tool", tool}, {"arguments", RawJson{arguments}}});
    const auto asked = append_file(relay_->calls, call + '\n');
    if (asked) held_[id] = {std::string(line), request, json_source(parameters["_meta"]["progressToken"])};
    if (!asked) send_line(outcome_message(request, std::unexpected(asked.error())));
  }

  void withdraw(const std::string& request) {
    const auto call =
        std::ranges::find(held_, request, [](const auto& entry) { return entry.second.request; });
    if (call == held_.end()) return;
    std::ignore = append_file(relay_->calls, json_object({{"id", call->first}, {"withdrawn", true}}) + '\n');
    held_.erase(call);
  }

  const Relay* relay_;
  std::vector<std::string> unseen_;  ///< Only the server's listener uses these.
  std::mutex mutex_;
  Descriptor to_server_;
  Tail decisions_;
  std::map<std::string, Held> held_;
  std::uint64_t count_ = 0;
  std::uint64_t progress_count_ = 0;
  std::chrono::steady_clock::time_point next_progress_;
};

}  // namespace

bool Relay::offers(std::string_view tool) const {
  return only.empty() || std::ranges::count(only, tool) > 0;
}

bool Relay::holds(std::string_view tool) const {
  return std::ranges::any_of(ask, [&](const std::string& pattern) { return fits(pattern, server, tool); });
}

Result<> Relay::run() const {
  auto child = TGRUN_TRY(agent::PipedChild::start("exec /bin/sh " + shell_word(script)));
  CallFilter filter(*this, std::move(child.input));
  // Both listeners block in a read, so whichever ends first ends the program.
  const auto listen = [pid = child.pid](const Path& source,
                                        const std::function<void(std::string_view)>& on_line) {
    std::ignore = read_messages(source, on_line);
    if (pid != 0) ::kill(-pid, SIGTERM);
    ::_exit(0);
  };
  const std::jthread worker(listen, "-", std::bind_front(&CallFilter::on_worker_line, &filter));
  const std::jthread servers(listen, fmt::format("/proc/self/fd/{}", child.output.get()),
                             std::bind_front(&CallFilter::on_server_line, &filter));
  for (;; std::this_thread::sleep_for(50ms)) filter.look();
}

}  // namespace tgrun::cli::serving
