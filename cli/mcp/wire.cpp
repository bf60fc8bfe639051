#include "cli/mcp/wire.hpp"

#include <csignal>
#include <mutex>

#include <fmt/format.h>

#include "cli/terminal/console.hpp"
#include "runtime/io/lines.hpp"
#include "runtime/json/json_writer.hpp"
#include "runtime/text/ascii.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun::cli::mcp {

Result<> read_messages(const Path& source, const std::function<void(std::string_view)>& take) {
  constexpr std::size_t max_line_bytes = std::size_t{64} << 20;
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  return read_lines(source, max_line_bytes, [&](const Line& line) {
    std::string_view text = trim(line.text);
    consume(text, byte_order_mark);
    if (!text.empty()) take(text);
    return true;
  });
}

void send_line(std::string_view line) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  print_data(fmt::format("{}\n", line));
}

void send_result(std::string_view id, std::string_view result) {
  send_line(fmt::format(R"({{"jsonrpc":"2.0","id":{},"result":{}}})", id, result));
}

void send_error(std::string_view id, int code, std::string_view message) {
  send_line(fmt::format(R"({{"jsonrpc":"2.0","id":{},"error":{}}})", id.empty() ? "null" : id,
                        json_object([&](JsonWriter& json) {
                          json.field("code", code);
                          json.field("message", message);
                        })));
}

void send_outcome(std::string_view id, const Result<std::string>& outcome) {
  send_result(id, json_object([&](JsonWriter& json) {
                json.key("content").array([&] {
                  json.object([&] {
                    json.field("type", "text");
                    json.field("text", repair_utf8(outcome ? *outcome : outcome.error().message));
                  });
                });
                json.field("isError", !outcome);
              }));
}

void send_progress(std::string_view token, std::uint64_t count, std::string_view message) {
  if (token.empty()) return;
  send_line(fmt::format(R"({{"jsonrpc":"2.0","method":"notifications/progress","params":{}}})",
                        json_object([&](JsonWriter& json) {
                          json.key("progressToken").raw(token);
                          json.field("progress", count);
                          json.field("message", repair_utf8(message));
                        })));
}

}  // namespace tgrun::cli::mcp
