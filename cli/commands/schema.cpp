#include "cli/commands/commands.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/core/plan/plan_schema.hpp"

namespace tgrun::cli {
namespace {

Result<int> schema_command(Invocation& call) {
  TGRUN_TRY(call.parse({call.json_flag("It is JSON either way")}));
  print_data(plan_schema() + '\n');
  return exit_status::ok;
}

}  // namespace

const Verb schema_verb{"schema", "Print the plan's JSON Schema, for editors", schema_command};

}  // namespace tgrun::cli
