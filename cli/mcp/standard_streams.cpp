#include "cli/mcp/standard_streams.hpp"

#include <csignal>
#include <mutex>

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "cli/terminal/console.hpp"
#include "runtime/base/io/lines.hpp"
#include "runtime/base/mcp/server.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun::cli {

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

Result<> serve(std::string_view instructions, std::vector<mcp::Tool> tools) {
  constexpr int interval_ms = 50;
  mcp::Server server(instructions, std::move(tools), send_line);
  TGRUN_TRY(read_messages("-", [&](std::string_view line) { server.on_line(line); }));
  pollfd output{STDOUT_FILENO, 0, 0};
  while (server.is_busy() && ::poll(&output, 1, interval_ms) == 0) {
  }
  return {};
}

}  // namespace tgrun::cli
