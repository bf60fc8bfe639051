#include <fmt/format.h>

#include "runtime/attempt/workers/adapters.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

/// Any shell command: its standard output is its report, and its exit status says whether it failed.
class CommandWorker final : public Worker {
 public:
  using Worker::Worker;

  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override {
    usage_file_ = assignment.folder / "usage";
    environment.set("TGRUN_USAGE", usage_file_);
    environment.set("TGRUN_TOOLS", fmt::format("read{}{}{}", assignment.can.write ? " write" : "",
                                               assignment.can.exec ? " exec" : "",
                                               assignment.searches_web ? " websearch" : ""));
    environment.unset("TGRUN_MCP_CONFIG");
    if (!assignment.servers.empty()) {
      const Path config = assignment.folder / "mcp.json";
      TGRUN_TRY(write_file(config,
                           fmt::format(R"({{"mcpServers":{}}})", servers_json(assignment.servers, "tools"))));
      environment.set("TGRUN_MCP_CONFIG", config);
    }
    return shell_command(spec().run);
  }

  /// The whole file is read each time, so it may be written anew as well as added to.
  bool poll_files() override {
    constexpr std::size_t max_bytes = std::size_t{8} << 20;
    const std::string text = read_excerpt(usage_file_, max_bytes).value_or("");
    if (text == std::exchange(usage_text_, text)) return false;
    std::string_view body = text;
    consume(body, byte_order_mark);
    JsonParser parser;
    const auto objects = is_there(parser.parse(body)) ? std::vector{body} : split(body, '\n');
    std::size_t number = 0;
    is_well_formed_ = true;
    for (const std::string_view object : objects) {
      const JsonValue json = parser.parse(object);
      const auto seconds = json_as<double>(json["retry_after"]);
      if (seconds >= 0.0) retry_after_ = Duration(static_cast<Duration::rep>(std::min(*seconds, 1e9) * 1000));
      const auto cost = json_dollars(json["cost_usd"]);
      const bool is_counted = json["input_tokens"].is_uint64() || json["output_tokens"].is_uint64();
      is_well_formed_ &= is_counted || cost || seconds || trim(object).empty();
      if (!is_counted && !cost) continue;
      transcript().update_call(fmt::format("{:09}", ++number),
                               {std::string(json_text(json["model"])), json_count(json["input_tokens"]),
                                json_count(json["cached_tokens"]), json_count(json["cache_write_tokens"]),
                                json_count(json["output_tokens"]), cost, is_counted});
    }
    return true;
  }

  void on_exit(const Ending& ending) override {
    constexpr int try_later = 75;
    if (!is_well_formed_) {
      transcript().add(Activity::Kind::note, {},
                       "a line of $TGRUN_USAGE is not a JSON object with tokens or a cost");
      transcript().update_call("unreadable", {.is_counted = false});
    }
    if (ending.exit.code == try_later) {
      const std::string_view words = trim(last_lines(ending.errors, 1));
      transcript().fault = {Fault::Kind::provider,
                            fmt::format("asks to be tried later{}{}", words.empty() ? "" : ": ", words),
                            retry_after_};
    }
  }

 private:
  Path usage_file_;
  std::string usage_text_;
  bool is_well_formed_ = true;
  std::optional<Duration> retry_after_;
};

}  // namespace

std::unique_ptr<Worker> command_worker(const Plan& plan, const WorkerSpec& spec) {
  return std::make_unique<CommandWorker>(plan, spec);
}

}  // namespace tgrun
