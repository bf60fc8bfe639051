#include "cli/commands/commands.hpp"
#include "cli/mcp/relay.hpp"
#include "cli/mcp/standard_streams.hpp"
#include "cli/mcp/toolsets.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/assist/acp/session.hpp"
#include "runtime/assist/agent/lookups.hpp"

namespace tgrun::cli {
namespace {

mcp::Tool served(const agent::Tool& tool) {
  return {tool.spec.name, tool.spec.description, tool.spec.schema,
          [run = tool.run](JsonValue arguments) -> Result<mcp::Reply> { return TGRUN_TRY(run(arguments)); },
          true};
}

std::vector<mcp::Tool> lookup_tools(const Path& memory, const RunId& own_run, const Path& reports) {
  constexpr std::size_t max_part_bytes = 16'000;
  std::vector<mcp::Tool> tools;
  if (!memory.empty()) tools.push_back(served(agent::recall_tool(memory, own_run)));
  if (!reports.empty()) tools.push_back(served(agent::expand_tool(reports, max_part_bytes)));
  return tools;
}

/// A later attempt goes on with the draft of the one before.
Result<std::vector<mcp::Tool>> draft_tools(serving::Session& session, const Path& draft) {
  session.draft_file = draft;
  session.draft = TGRUN_TRY(Draft::read(
      read_file(draft).value_or(""), TGRUN_TRY(session.user.load_options(std::filesystem::current_path()))));
  return serving::building_tools(session) + serving::viewing_tools(session);
}

}  // namespace

/// What the engine starts for workers inside their sandbox: MCP servers, and the client of an ACP agent.
Result<int> tools_command(Invocation& call) {
  std::string kind;
  std::string memory;
  std::string own_run;
  std::string reports;
  std::string draft;
  std::string job;
  serving::Relay relay;
  serving::Session session;
  const Arguments own{
      required("KIND", &kind, "lookup, draft, relay or acp"),
      {"--memory", &memory, "lookup: offer recall, on this memory", "FILE"},
      {"--except-run", &own_run, "lookup: recall nothing of this run", "ID"},
      {"--reports", &reports, "lookup: offer expand, on the reports in this folder", "DIR"},
      {"--draft", &draft, "draft: where the planner's draft is kept", "FILE"},
      {"--name", &relay.server, "relay: the server's name", "NAME"},
      {"--script", &relay.script, "relay: what starts the server", "FILE"},
      {"--ask", &relay.ask, "relay: a tool whose calls are held", "PATTERN"},
      {"--only", &relay.only, "relay: offer only the tools so named", "NAME"},
      {"--calls", &relay.calls, "relay: where held calls are written", "FILE"},
      {"--decisions", &relay.decisions, "relay: where decisions are read", "FILE"},
      {"--job", &job, "acp: which agent gets the prompt in standard input, and what it may do", "FILE"},
      call.json_flag("It is JSON either way")};
  TGRUN_TRY(call.parse(own + session.user.caller_arguments()));
  if (kind == "acp" && !job.empty()) {
    const AcpJob what = TGRUN_TRY(AcpJob::read(job));
    const std::string prompt = TGRUN_TRY(read_file("-"));
    return TGRUN_TRY(acp::hold_session(what, prompt, print_data)) ? exit_status::ok : exit_status::not_done;
  }
  if (kind == "relay" && !relay.script.empty()) {
    TGRUN_TRY(relay.run());
  } else if (kind == "draft" && !draft.empty()) {
    TGRUN_TRY(serve({}, TGRUN_TRY(draft_tools(session, draft))));
  } else if (kind == "lookup") {
    TGRUN_TRY(serve({}, lookup_tools(memory, own_run, reports)));
  } else {
    return bad_input("tools takes lookup, draft with --draft, relay with --script, or acp with --job");
  }
  return exit_status::ok;
}

}  // namespace tgrun::cli
