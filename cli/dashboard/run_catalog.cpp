#include "cli/dashboard/run_catalog.hpp"

#include "cli/dashboard/evidence.hpp"
#include "cli/dashboard/run_timeline.hpp"
#include "cli/live_steps.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

void write_worker(JsonWriter& json, const LiveStep& step) {
  constexpr std::size_t max_activity_lines = 6;
  const auto activities = read_activity(step.files.activity);
  json.object([&] {
    write_live_step_fields(json, step);
    json.field("model_calls", std::ranges::count(activities, Activity::Kind::model, &Activity::kind));
    json.field("tool_calls", std::ranges::count(activities, Activity::Kind::tool, &Activity::kind));
    write_activity_lines(json.key("activity"), activities, max_activity_lines);
  });
}

Result<std::string> summary_of(RunFollower& run) {
  TGRUN_TRY(run.catch_up());
  return json_object([&](JsonWriter& json) {
    write_summary_fields(json, run.state());
    json.key("workers").array([&] {
      for (const TaskIndex task : run.state().graph.tasks()) {
        if (const auto step = live_step_of(run.folder(), run.state(), task)) write_worker(json, *step);
      }
    });
  });
}

}  // namespace

void RunCatalog::refresh(Entry& entry, const RunFolder& folder) {
  std::error_code error;
  const auto log_bytes = file_size(folder.events(), error);
  if (std::exchange(entry.log_bytes, log_bytes) == log_bytes && !entry.live) return;
  if (!entry.live) entry.live.emplace(folder);
  entry.summary = summary_of(*entry.live);
  if (!entry.live->is_held()) entry.live.reset();
}

void RunCatalog::write(JsonWriter& json, const Store& store) {
  std::map<RunId, Entry> known = std::exchange(entries_, {});
  std::vector<std::string> damaged;
  json.object([&] {
    json.key("runs").array([&] {
      for (const RunEntry& run : store.list()) {
        Entry& entry = entries_[run.folder.id()] = std::move(known[run.folder.id()]);
        refresh(entry, run.folder);
        entry.summary ? json.raw(*entry.summary)
                      : damaged.push_back(repair_utf8(entry.summary.error().message));
      }
    });
    json.field("damaged", damaged);
  });
}

}  // namespace tgrun::cli
