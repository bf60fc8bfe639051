#include "cli/commands/commands.hpp"
#include "cli/mcp/relay.hpp"
#include "cli/mcp/standard_streams.hpp"
#include "cli/mcp/toolsets.hpp"
#include "runtime/assist/agent/lookups.hpp"

namespace tgrun::cli {
namespace {

mcp::Tool served(const agent::Tool& tool) {
  return {tool.spec.name, tool.spec.description, tool.spec.schema,
          [run = tool.run](JsonValue arguments) -> Result<mcp::Reply> { return TGRUN_TRY(run(arguments)); },
          true};
}

/// The MCP servers that the engine gives to workers, inside their sandbox.
class ToolsCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{required("KIND", &kind_, "lookup, draft or relay"),
                     {"--memory", &memory_, "lookup: offer recall, on this memory", "FILE"},
                     {"--except-run", &own_run_, "lookup: recall nothing of this run", "ID"},
                     {"--reports", &reports_, "lookup: offer expand, on the reports in this folder", "DIR"},
                     {"--draft", &draft_, "draft: where the planner's draft is kept", "FILE"},
                     {"--name", &relay_.server, "relay: the server's name", "NAME"},
                     {"--script", &relay_.script, "relay: what starts the server", "FILE"},
                     {"--ask", &relay_.ask, "relay: a tool whose calls are held", "PATTERN"},
                     {"--calls", &relay_.calls, "relay: where held calls are written", "FILE"},
                     {"--decisions", &relay_.decisions, "relay: where decisions are read", "FILE"},
                     json_flag("It is JSON either way")} +
           session_.user.caller_arguments();
  }

  Result<int> run() override {
    if (kind_ == "relay" && !relay_.script.empty()) {
      TGRUN_TRY(relay_.run());
    } else {
      TGRUN_TRY(serve({}, TGRUN_TRY(kind_ == "draft" && !draft_.empty() ? draft_tools() : lookup_tools())));
    }
    return exit_status::ok;
  }

 private:
  [[nodiscard]] Result<std::vector<mcp::Tool>> lookup_tools() const {
    constexpr std::size_t max_part_bytes = 16'000;
    if (kind_ != "lookup") return bad_input("tools takes lookup, draft with --draft, or relay with --script");
    std::vector<mcp::Tool> tools;
    if (!memory_.empty()) tools.push_back(served(agent::recall_tool(memory_, own_run_)));
    if (!reports_.empty()) tools.push_back(served(agent::expand_tool(reports_, max_part_bytes)));
    return tools;
  }

  /// A later attempt goes on with the draft of the one before.
  Result<std::vector<mcp::Tool>> draft_tools() {
    session_.draft_file = draft_;
    session_.draft =
        TGRUN_TRY(Draft::read(read_file(draft_).value_or(""),
                              TGRUN_TRY(session_.user.load_options(std::filesystem::current_path()))));
    auto tools = serving::building_tools(session_);
    std::ranges::copy(serving::viewing_tools(session_), std::back_inserter(tools));
    return tools;
  }

  std::string kind_;
  std::string memory_;
  std::string own_run_;
  std::string reports_;
  std::string draft_;
  serving::Relay relay_;
  serving::Session session_;
};

}  // namespace

const Verb tools_verb{"tools", "Serve a worker its tools; the engine starts this",
                      make_command<ToolsCommand>};

}  // namespace tgrun::cli
