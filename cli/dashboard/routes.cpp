#include "cli/dashboard/routes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/dashboard/changes.hpp"
#include "cli/dashboard/evidence.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/subject.hpp"
#include "runtime/machine/store/step_tail.hpp"

namespace tgrun::cli {
namespace {

const StepRecord* find_step(const TaskState& task, std::string_view dispatch) {
  const DispatchId wanted{parse_number<std::uint64_t>(dispatch).value_or(0)};
  for (const Attempt& attempt : task.attempts) {
    const auto found = std::ranges::find(attempt.steps, wanted, &StepRecord::dispatch);
    if (found != attempt.steps.end()) return &*found;
  }
  return nullptr;
}

Result<> write_log(JsonWriter& json, const RunTimeline& timeline, TaskIndex task,
                   const Routes::Query& query) {
  constexpr std::size_t max_bytes = 50'000;
  const RunState& state = timeline.state();
  const StepRecord* step = find_step(state.tasks[task], query("dispatch"));
  if (step == nullptr) return bad_input("the task has no such step");
  StepTail tail{timeline.folder().step_files(state.graph.id(task), step->dispatch, step->role),
                !is_agents_step(*state.plan, *step)};
  const std::string cursor = query("cursor");
  std::string_view rest = cursor;
  for (std::size_t& offset : tail.offsets)
    offset = parse_number<std::size_t>(take_until(rest, '-')).value_or(0);
  tail.skip_to_last(max_bytes);
  std::string text;
  TGRUN_TRY(tail.read_on(step->ended.has_value(), [&](std::string_view more) { text += more; }));
  json.object([&] {
    json.field("text", printable(text));
    json.field("cursor", fmt::to_string(fmt::join(tail.offsets, "-")));
  });
  return {};
}

}  // namespace

Result<RunTimeline*> Routes::timeline_of(const std::string& run) {
  constexpr std::size_t max_timelines = 8;
  if (run.empty()) return bad_input("the request names no run");
  const RunFolder folder = TGRUN_TRY(store_.find(run));
  const auto known = std::ranges::find(timelines_, folder.root(),
                                       [](const RunTimeline& timeline) { return timeline.folder().root(); });
  known == timelines_.end() ? static_cast<void>(timelines_.emplace_front(folder))
                            : timelines_.splice(timelines_.begin(), timelines_, known);
  if (timelines_.size() > max_timelines) timelines_.pop_back();
  TGRUN_TRY(timelines_.front().catch_up());
  return &timelines_.front();
}

Result<std::string> Routes::changes(const Query& query) {
  std::unique_lock lock(mutex_);
  const RunTimeline& timeline = *TGRUN_TRY(timeline_of(query("run")));
  const RunState& state = timeline.state();
  const TaskIndex task = TGRUN_TRY(state.find_task(query("task")));
  const StepRecord* step = find_step(state.tasks[task], query("dispatch"));
  const auto source = step == nullptr ? ChangeSource::of_task(timeline.folder(), state, task)
                                      : ChangeSource::of_step(timeline.folder(), state.graph.id(task), *step);
  if (!source) return bad_input("no changes were recorded");
  // Taken first, so that it never names later work than the files show.
  const std::string subject = subject_of(state, task);
  lock.unlock();
  const FilePatches files = TGRUN_TRY(source->read());
  return json_object({{"subject", subject}, {"files", files}});
}

Result<std::string> Routes::answer(std::string_view route, const Query& query) {
  if (route == "changes") return changes(query);
  const std::scoped_lock lock(mutex_);
  std::string text;
  JsonWriter json(text);
  if (route == "runs") {
    catalog_.write(json, store_);
    return text;
  }
  RunTimeline& timeline = *TGRUN_TRY(timeline_of(query("run")));
  if (route == "run") {
    const auto after = parse_number<std::uint64_t>(query("after")).value_or(0);
    if (after == 0) timeline.look_at_branch();  // As a page opens; git is too slow for each poll.
    timeline.write_update(json, after);
  } else if (route == "results") {
    write_results(json, timeline.state());
  } else if (route == "task" || route == "log") {
    const TaskIndex task = TGRUN_TRY(timeline.state().find_task(query("task")));
    if (route == "log") TGRUN_TRY(write_log(json, timeline, task, query));
    if (route == "task")
      json.object(
          [&] { write_evidence_fields(json, timeline.folder(), timeline.state(), task, Audience::owner); });
  } else {
    return bad_input("there is no such route");
  }
  return text;
}

}  // namespace tgrun::cli
