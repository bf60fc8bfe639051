#include "cli/addition.hpp"
#include "cli/commands/commands.hpp"
#include "cli/plan_input.hpp"
#include "cli/steering.hpp"
#include "runtime/machine/loader/source.hpp"

namespace tgrun::cli {

Result<int> add_command(Invocation& call) {
  PlanInput input;
  RunChoice choice;
  const Arguments own{
      required("FILE", &input.file, "A task, a list of tasks, or a map with \"tasks\"; - for standard input"),
      choice.argument(), call.json_flag()};
  TGRUN_TRY(call.parse(own + input.caller_arguments()));

  const auto [folder, state] = TGRUN_TRY(choice.read());
  if (state.tasks.empty()) return bad_input("run " + state.id + " has no plan to add to");
  const auto addition = TGRUN_TRY(load_addition(state, input, TGRUN_TRY(read_source(input.file))));
  return steer(folder, {.verb = Steering::Verb::add, .addition = addition}, call.wants_json());
}

}  // namespace tgrun::cli
