#include "cli/dashboard/page.hpp"

#include <fmt/format.h>

#include "cli/dashboard/changes.hpp"
#include "cli/dashboard/evidence.hpp"
#include "cli/dashboard/run_timeline.hpp"

namespace tgrun::cli {
namespace {

/// Without a `<`, no text in the data can end its element or open a comment.
std::string inert(std::string_view json) {
  std::string text;
  for (const char c : json) c == '<' ? text += "\\u003c" : text += c;
  return text;
}

std::string page_with(std::string_view json, std::string_view may_connect_to) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; img-src data:; connect-src {1}; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tgrun</title>
<link rel="icon" href="data:,">
<style nonce="{0}">{2}</style>
<div id="app"></div>
<noscript>This page needs JavaScript. `tgrun status --markdown` gives the same evidence as text.</noscript>
<script id="data" type="application/json">{3}</script>
<script nonce="{0}">{4}</script>
)",
                     random_token(), may_connect_to, page_style, inert(json), page_script);
}

/// Under the dispatch 0 stands the task's whole work, unless that is its one attempt's.
void write_all_changes(JsonWriter& json, const RunFolder& folder, const RunState& state, TaskIndex task) {
  const auto write = [&](const std::optional<ChangeSource>& source, DispatchId dispatch) {
    if (!source) return;
    if (const auto patches = source->read())
      json.object({{"task", state.graph.id(task)}, {"dispatch", dispatch}, {"files", *patches}});
  };
  if (state.tasks[task].attempts.size() > 1) write(ChangeSource::of_task(folder, state, task), {});
  for (const Attempt& attempt : state.tasks[task].attempts) {
    for (const StepRecord& step : attempt.steps)
      write(ChangeSource::of_step(folder, state.graph.id(task), step), step.dispatch);
  }
}

}  // namespace

std::string served_page(const RunId& first, Access access) {
  return page_with(json_object({{"run", or_null(first)}, {"may_act", access == Access::act}}), "'self'");
}

Result<std::string> exported_page(const RunFolder& folder) {
  RunTimeline timeline(folder);
  TGRUN_TRY(timeline.catch_up());
  const std::string data = json_object([&](JsonWriter& json) {
    timeline.write_update(json.key("update"), 0);
    write_results(json.key("results"), timeline.state());
    json.key("evidence").objects(timeline.state().graph.tasks(), [&](TaskIndex task) {
      write_evidence_fields(json, folder, timeline.state(), task, Audience::others);
    });
    json.key("changes").array([&] {
      for (const TaskIndex task : timeline.state().graph.tasks())
        write_all_changes(json, folder, timeline.state(), task);
    });
  });
  return page_with(data, "'none'");
}

}  // namespace tgrun::cli
