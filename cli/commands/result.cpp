#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/final_reports.hpp"
#include "cli/run_choice.hpp"
#include "cli/stored_output.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/summary.hpp"

namespace tgrun::cli {
namespace {

/// Until a task is done, its report is only its executor's word, and so is no result.
bool has_result(const RunState& state, TaskIndex task) {
  return state.graph.status(task) == TaskStatus::done;
}

void print_as_json(const ChosenRun& run, const std::vector<TaskIndex>& tasks) {
  print_json(tasks, [&](JsonWriter& json, TaskIndex task) {
    const std::string& id = run.state.graph.id(task);
    json.field("id", id);
    json.field("status", run.state.graph.status(task));
    json.field("verified", run.state.verified(task));
    has_result(run.state, task) ? write_stored_output(json, "report", run.folder.report(id))
                                : json.field("report", std::nullopt);
  });
}

Result<> print_reports(const ChosenRun& run, const std::vector<TaskIndex>& tasks) {
  for (const TaskIndex task : tasks) {
    const std::string& id = run.state.graph.id(task);
    if (!has_result(run.state, task)) {
      print_note(fmt::format("Task {} has no result: it is {}. See `{}`.\n", id,
                             name_of(run.state.graph.status(task)), command_for("show", id, run.state.id)));
      continue;
    }
    if (tasks.size() > 1) print_note(fmt::format("== {}\n", id));
    TGRUN_TRY(
        print_stored_output(run.folder.report(id), tasks.size() > 1 ? Ending::line_feed : Ending::as_stored));
  }
  return {};
}

}  // namespace

Result<int> result_command(Invocation& call) {
  std::string id;
  RunChoice choice;
  TGRUN_TRY(call.parse({{"TASK", &id, "A task's id (default: the tasks that nothing depends on)"},
                        choice.argument(),
                        call.json_flag()}));

  const ChosenRun run = TGRUN_TRY(choice.read());
  const auto tasks =
      id.empty() ? final_tasks(run.state.graph) : std::vector{TGRUN_TRY(run.state.find_task(id))};
  if (call.wants_json()) {
    print_as_json(run, tasks);
  } else {
    TGRUN_TRY(print_reports(run, tasks));
  }
  const bool all_done =
      std::ranges::all_of(tasks, [&](TaskIndex task) { return has_result(run.state, task); });
  return all_done ? exit_status::ok : exit_status::not_done;
}

}  // namespace tgrun::cli
