#include "cli/addition.hpp"

#include <utility>

#include "cli/terminal/console.hpp"
#include "runtime/machine/loader/addition.hpp"

namespace tgrun::cli {

Result<std::shared_ptr<const Plan>> load_addition(const RunState& state, PlanInput input,
                                                  std::string_view source) {
  // The log lacks the plan's keys, and the workers that no task has used so far. Its file has them.
  auto current = PlanInput{state.origin.plan_file, state.plan->picked}.load(state.origin.directory);
  if (!current || !current->plan) {
    auto config = TGRUN_TRY(load_config(config_file()));
    current = LoadedPlan{Plan(), Diagnostics(), std::move(config)};
  }

  const Staffing given = input.picked;
  if (given.workers.empty()) input.picked.workers = state.plan->picked.workers;
  if (given.reviewer.empty()) input.picked.reviewer = state.plan->picked.reviewer;
  const LoadOptions options = TGRUN_TRY(input.load_options(state.origin.directory));
  // A model could have written a worker of its own into the file.
  LoadedPlan loaded =
      parse_addition(source, input.file, *state.plan, options.bounds ? options.config : current->roster,
                     options.bounds, given);
  print_note(loaded.diagnostics.text());
  if (!loaded.plan) return bad_input("");
  loaded.plan->secrets = current->plan->secrets;
  return std::make_shared<Plan>(std::move(*loaded.plan));
}

}  // namespace tgrun::cli
