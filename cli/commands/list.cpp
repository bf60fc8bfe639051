#include <algorithm>
#include <ranges>

#include <fmt/chrono.h>

#include "cli/commands/commands.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/input_view.hpp"
#include "cli/terminal/table.hpp"
#include "runtime/base/text/local_time.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {
namespace {

/// One damaged run does not hide the others.
void for_each_run(const Store& store, const std::function<void(const RunState&)>& visit) {
  for (const RunEntry& entry : store.list()) {
    const auto state = read_run(entry.folder);
    state ? visit(*state) : print_note(fmt::format("tgrun: warning: {}\n", state.error().message));
  }
}

void write_runs(const Store& store, JsonWriter& json) {
  json.array([&] {
    for_each_run(store, [&](const RunState& state) { json.object([&] { write_run_fields(json, state); }); });
  });
}

Row to_row(const RunState& state) {
  return {state.id,
          fmt::format("{:%Y-%m-%d %H:%M}", local_time(state.created)),
          std::string(name_of(state.status)),
          fmt::format("{}/{}", state.graph.progress().of(TaskStatus::done), state.tasks.size()),
          state.plan->name,
          state.origin.workdir,
          describe_inputs(*state.plan)};
}

}  // namespace

Result<int> list_command(Invocation& call) {
  TGRUN_TRY(call.parse({call.json_flag()}));

  const Store store = TGRUN_TRY(Store::of_user());
  if (call.wants_json()) {
    print_data(json_value(std::bind_front(write_runs, store)) + '\n');
    return exit_status::ok;
  }
  std::vector<Row> rows{{"RUN", "STARTED", "STATUS", "DONE", "NAME", "DIRECTORY"}};
  for_each_run(store, [&](const RunState& state) { rows.push_back(to_row(state)); });
  if (std::ranges::any_of(rows | std::views::drop(1), [](const Row& row) { return !row.back().empty(); }))
    rows.front().emplace_back("INPUTS");
  rows.size() > 1 ? print_result(format_table(std::move(rows)))
                  : print_note("There are no runs. Start one with `tgrun PLAN`.\n");
  return exit_status::ok;
}

}  // namespace tgrun::cli
