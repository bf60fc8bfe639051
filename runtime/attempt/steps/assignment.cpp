#include "runtime/attempt/steps/assignment.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/attempt/steps/callback_tool_server.hpp"
#include "runtime/attempt/workers/acp_command.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/plan/secrets.hpp"
#include "runtime/machine/process/own_programs.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

Result<std::string> script_for(const McpServer& server, const Plan& plan, Environment environment,
                               bool is_behind_proxy) {
  TGRUN_TRY(environment.apply(server.env));
  std::string script;
  for (const std::string& key : key_variables(plan)) script += fmt::format("unset {}\n", key);
  // Not every CLI passes these on.
  for (const std::string_view name : split(Sandbox::proxy_variables, ' ')) {
    if (const auto value = environment.find(std::string(name)); value && is_behind_proxy)
      script += fmt::format("export {}={}\n", name, shell_word(*value));
  }
  for (const Variable& variable : server.env)
    script += fmt::format("export {}={}\n", variable.name, shell_word(*environment.find(variable.name)));
  script += "exec";
  for (const std::string& word : server.argv) script += ' ' + shell_word(word);
  return script + '\n';
}

/// Adds a server that is `tgrun tools` with these arguments.
Result<> serve_with_tgrun(GrantedServer server, const std::vector<std::string>& arguments,
                          Assignment& assignment) {
  const Path program = TGRUN_TRY(tgrun_program());
  if (assignment.sandbox != nullptr) assignment.sandbox->allow_reading(program);
  server.script = assignment.folder / fmt::format("tools-{}.sh", server.name);
  TGRUN_TRY(
      write_file(server.script, fmt::format("exec {} tools {}\n", shell_word(program.native()),
                                            fmt::join(arguments | std::views::transform(shell_word), " "))));
  assignment.servers.push_back(std::move(server));
  return {};
}

Result<> grant_server(const McpServer& server, const Path& script, const WorkerSpec& worker,
                      Assignment& assignment) {
  // The Agent Client Protocol has no way to limit a server's tools.
  if (server.ask.empty() && (server.tools.empty() || worker.kind != WorkerKind::acp)) {
    assignment.servers.push_back({server.name, script, server.tools});
    return {};
  }
  std::vector<std::string> arguments{"relay", "--name=" + server.name, "--script=" + script.native(),
                                     "--calls=" + assignment.calls.native(),
                                     "--decisions=" + assignment.decisions.native()};
  for (const std::string& pattern : server.ask) arguments.push_back("--ask=" + pattern);
  for (const std::string& tool : server.tools) arguments.push_back("--only=" + tool);
  return serve_with_tgrun({.name = server.name, .tools = server.tools, .may_hold_calls = !server.ask.empty()},
                          arguments, assignment);
}

}  // namespace

bool is_own_search(const Plan& plan, const WorkerSpec& worker, std::string_view grant) {
  if (grant != websearch_grant) return false;
  // A script, or an agent that tgrun does not know, has whatever search its author gave it.
  const bool is_unknown = worker.kind == WorkerKind::command || worker.kind == WorkerKind::acp;
  return Worker::home_of(kind_behind(worker)) || (is_unknown && plan.find_server(grant) == nullptr);
}

Result<> assign(const Dispatch& dispatch, const WorkerSpec& worker, const Environment& environment,
                Assignment& assignment) {
  assignment.can = dispatch.abilities();
  assignment.is_review = dispatch.role == Role::reviewer;
  if (dispatch.role != Role::executor) return {};
  for (const std::string& grant : dispatch.spec().options->tools) {
    const McpServer* server = dispatch.plan->find_server(grant);
    if (is_own_search(*dispatch.plan, worker, grant)) {
      assignment.searches_web = true;
    } else if (server != nullptr) {
      const bool is_behind_proxy = assignment.sandbox != nullptr && assignment.sandbox->network();
      const Path script = assignment.folder / fmt::format("mcp-{}.sh", grant);
      TGRUN_TRY(write_file(
          script, server->is_callback
                      ? CallbackToolServer::script(assignment.folder, grant)
                      : TGRUN_TRY(script_for(*server, *dispatch.plan, environment, is_behind_proxy))));
      TGRUN_TRY(grant_server(*server, script, worker, assignment));
    }
  }
  return {};
}

Result<> offer_lookups(const Dispatch& dispatch, const StepContext& context, const WorkerSpec& worker,
                       Assignment& assignment) {
  constexpr const char* name = "lookup";
  if (dispatch.role != Role::executor) return {};
  const Path memory = context.knowledge ? context.knowledge->memory_file() : Path();
  if (path_exists(memory) && assignment.sandbox != nullptr)
    assignment.sandbox->allow_reading(memory.parent_path());
  if (!memory.empty())
    assignment.lookups = {"--memory=" + memory.native(), "--except-run=" + context.folder.id()};
  if (!dispatch.spec().deps.empty()) assignment.lookups.push_back("--reports=" + context.folder.outputs());

  // The built-in agent has both tools in itself. A library may have been built without the program.
  if (assignment.lookups.empty() || !tgrun_program() || is_built_in_agent(worker.kind) ||
      find_named(assignment.servers, name) != nullptr)
    return {};
  auto arguments = assignment.lookups;
  arguments.emplace_back(name);
  return serve_with_tgrun({name}, arguments, assignment);
}

bool may_hold_calls(const Dispatch& dispatch) {
  return dispatch.role == Role::executor &&
         std::ranges::any_of(dispatch.spec().options->tools, [&](const std::string& grant) {
           const McpServer* server = dispatch.plan->find_server(grant);
           return server != nullptr && !server->ask.empty();
         });
}

}  // namespace tgrun
