#include "runtime/steps/assignment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/plan/secrets.hpp"
#include "runtime/process/shell_words.hpp"

namespace tgrun {
namespace {

Result<std::string> script_for(const McpServer& server, const Plan& plan, Environment environment) {
  TGRUN_TRY(environment.apply(server.env));
  std::string script;
  for (const std::string& key : key_variables(plan)) script += fmt::format("unset {}\n", key);
  for (const Variable& variable : server.env)
    script += fmt::format("export {}={}\n", variable.name, shell_word(*environment.find(variable.name)));
  script += "exec";
  for (const std::string& word : server.argv) script += ' ' + shell_word(word);
  return script + '\n';
}

}  // namespace

bool is_own_search(const Plan& plan, const WorkerSpec& worker, std::string_view grant) {
  // A script has whatever search its author gave it.
  return grant == websearch_grant && (Worker::home_of(worker.kind) || (worker.kind == WorkerKind::command &&
                                                                       plan.find_server(grant) == nullptr));
}

Result<> assign(const StepOrder& order, const WorkerSpec& worker, const Environment& environment,
                Assignment& assignment) {
  assignment.can = order.abilities();
  assignment.allowance_usd = order.allowance_usd;
  if (order.step.role != Role::executor) return {};
  for (const std::string& grant : order.spec().tools) {
    const McpServer* server = order.plan->find_server(grant);
    if (is_own_search(*order.plan, worker, grant)) {
      assignment.searches_web = true;
    } else if (server != nullptr) {
      const Path script = assignment.folder / fmt::format("mcp-{}.sh", grant);
      TGRUN_TRY(write_file(script, TGRUN_TRY(script_for(*server, *order.plan, environment))));
      if (assignment.sandbox != nullptr)
        assignment.sandbox->show_what_is_named_in(fmt::to_string(fmt::join(server->argv, " ")));
      assignment.servers.push_back({grant, script, server->tools});
    }
  }
  return {};
}

}  // namespace tgrun
