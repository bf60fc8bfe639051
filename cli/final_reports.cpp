#include "cli/final_reports.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/store/reports.hpp"

namespace tgrun::cli {

std::vector<TaskIndex> final_tasks(const TaskGraph& graph) {
  const auto is_wanted = [&](TaskIndex task) { return graph.status(task) != TaskStatus::skipped; };
  std::vector<TaskIndex> tasks;
  std::ranges::copy_if(graph.tasks(), std::back_inserter(tasks), [&](TaskIndex task) {
    return is_wanted(task) && std::ranges::none_of(graph.dependants(task), is_wanted);
  });
  return tasks;
}

Result<std::string> final_reports(const ChosenRun& run, std::size_t max_bytes) {
  constexpr std::size_t least_share = 500;
  const auto tasks = final_tasks(run.state.graph);
  std::string text;
  for (const TaskIndex task : tasks) {
    if (run.state.graph.status(task) != TaskStatus::done) continue;
    const std::string& id = run.state.graph.id(task);
    const std::string report =
        TGRUN_TRY(read_report(run.folder, id, std::max(max_bytes / tasks.size(), least_share)));
    if (trim(report).empty()) continue;
    if (tasks.size() > 1) text += fmt::format("{}## {}\n\n", text.empty() ? "" : "\n", id);
    text.append(trim(report, "\r\n")).push_back('\n');
  }
  return excerpt(text, max_bytes + (max_bytes / 8));
}

}  // namespace tgrun::cli
