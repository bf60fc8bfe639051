#include "cli/commands/commands.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/core/plan/plan_schema.hpp"

namespace tgrun::cli {
namespace {

class SchemaCommand final : public Command {
 public:
  Arguments arguments() override { return {json_flag("It is JSON either way")}; }

  Result<int> run() override {
    print_data(plan_schema() + '\n');
    return exit_status::ok;
  }
};

}  // namespace

const Verb schema_verb{"schema", "Print the plan's JSON Schema, for editors", make_command<SchemaCommand>};

}  // namespace tgrun::cli
