#include "cli/mcp/launch.hpp"

#include <algorithm>
#include <chrono>

#include <fmt/format.h>
#include <unistd.h>

#include "cli/final_reports.hpp"
#include "cli/landed_work.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/live_panel.hpp"
#include "cli/terminal/progress.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/summary.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/machine/store/run_follower.hpp"
#include "runtime/machine/store/run_lock.hpp"

namespace tgrun::cli::serving {
namespace {

constexpr std::size_t max_answer_bytes = 40'000;

/// Whether nothing more happens until a person acts, of which the caller had better tell them.
bool is_up_to_a_person(const RunState& state) {
  bool is_asked = state.is_paused;
  for (const TaskIndex task : state.graph.tasks()) {
    // A question alone holds no run open, so its end is about to tell of that.
    is_asked |= state.waits_for_approval(task);
    if (state.waits_for_approval(task) || state.waits_for_answer(task)) continue;
    if (state.is_paused ? state.tasks[task].running_step() != nullptr : is_active(state.graph.status(task)))
      return false;
  }
  // A task that is ready may be about to start, or may wait for a lock that the asking one holds.
  return is_asked && (state.is_paused || std::ranges::all_of(state.graph.ready(), [&](TaskIndex task) {
                        return !state.spec(task).options->locks.empty();
                      }));
}

Result<std::string> describe_submission(const RunState& state, const std::string& id) {
  const TaskIndex task = TGRUN_TRY(state.find_task(id));
  if (state.graph.status(task) == TaskStatus::done)
    return fmt::format("Task {} is done: it has passed its checks. Its run is {}.", id, state.id);
  if (state.waits_for_approval(task))
    return fmt::format("Task {} has passed its checks, and is not done until a person agrees: {}", id,
                       command_for("approve", id, state.id));
  const Attempt* attempt = state.tasks[task].current();
  const bool is_refuted = attempt != nullptr && attempt->status == Attempt::Status::failed;
  return bad_input(fmt::format(
      "Task {} is not done, in run {}. {}\nMend the cause, and mark it completed again.", id, state.id,
      is_refuted ? feedback_from(*attempt) : describe_cause(state, task) + state.cause));
}

Result<std::string> describe_run(const ChosenRun& run) {
  const RunState& state = run.state;
  if (state.status == RunStatus::running)
    return status_view(state) +
           "\nThe run waits for a person. Tell the user; `tgrun show TASK` says what they can do. Then call "
           "status with \"wait\".";
  const std::string reports = TGRUN_TRY(final_reports(run, max_answer_bytes));
  return std::string(trim_start(run_summary(state))) +
         (reports.empty() ? "" : "\nWhat the final tasks report:\n" + reports);
}

/// Follows a run for a call.
struct Watch {
  RunFolder folder;
  std::string submitted;
  bool is_own = false;  ///< Whether this call started the engine.
  bool json = false;

  Result<std::string> operator()(const OnProgress& progress, const std::stop_token& stop) const {
    RunFollower run(folder);
    TGRUN_TRY(follow(run, progress, stop));
    if (stop.stop_requested()) return is_own ? call_tgrun({"cancel", "--run=" + folder.id()}) : "";
    if (!submitted.empty()) return describe_submission(run.state(), submitted);
    return json ? status_json_with_base(run.state()) : describe_run({folder, run.state()});
  }

 private:
  [[nodiscard]] bool has_news(const RunState& state) const {
    const auto task = state.graph.find(submitted);
    return is_up_to_a_person(state) ||
           (task && (state.waits_for_approval(*task) || (!is_own && has_ended(state.graph.status(*task)))));
  }

  Result<> follow(RunFollower& run, const OnProgress& progress, const std::stop_token& stop) const {
    // A client's time-out starts again with each notification.
    constexpr std::chrono::seconds max_silence(10);
    ProgressLines wording;
    std::vector<std::string> lines;
    const auto note = [&](const Event& event) {
      if (event.as<RunStarted>() != nullptr) lines.clear();
      if (const std::string line = wording(event); !line.empty()) lines.emplace_back(trim(line));
    };
    TGRUN_TRY(run.catch_up(note));
    if (!is_own) lines.clear();
    lines.insert(lines.begin(), fmt::format("Run {} is under way", folder.id()));
    for (auto spoke = std::chrono::steady_clock::now();;) {
      if (lines.empty() && std::chrono::steady_clock::now() - spoke > max_silence)
        lines.push_back(run_headline(run.state()));
      if (!lines.empty()) spoke = std::chrono::steady_clock::now();
      for (const std::string& line : std::exchange(lines, {})) progress(printable(line));
      if (!run.is_held() || stop.stop_requested() ||
          (run.state().status == RunStatus::running && has_news(run.state())))
        return {};
      wait_to_poll(run.state(), stop);
      TGRUN_TRY(run.catch_up(note));
    }
  }
};

Result<RunFolder> start_engine(const Session& session, const Launch& what, bool is_live, bool detaches) {
  Words words = what.words + model_options(session.user.tools) + Words{"--detach", "--json"};
  if (!detaches) words.push_back(fmt::format("--stop-with={}", ::getpid()));
  if (!is_live && !session.jobs.empty()) words.push_back("--jobs=" + session.jobs);
  // A run keeps its picks.
  words = words + (what.run ? Words{"--run=" + what.run->id()} : pick_options(session.user.picked));
  if (!is_live && !session.budget.empty()) words.push_back("--budget=" + session.budget);
  if (!what.task.empty()) words = words + Words{"--", what.task};
  if (!what.answer.empty()) words.emplace_back("-");
  const std::string started = TGRUN_TRY(call_tgrun(words, what.input + what.answer));
  return TGRUN_TRY(Store::of_user()).find(json_text(JsonParser().parse(started)["run"]));
}

}  // namespace

Result<Reply> launch(Session& session, const Launch& what, JsonValue arguments) {
  const bool detaches = json_flag_of(arguments["detach"]);
  const bool json = json_flag_of(arguments["json"]);
  const bool is_live = what.run && RunLock::is_held(*what.run);
  const bool only_waits =
      what.run && what.task.empty() && (is_live || TGRUN_TRY(read_run(*what.run)).all_done());
  if (is_live && !only_waits) TGRUN_TRY(session.check_budget_of(TGRUN_TRY(read_run(*what.run))));
  const RunFolder folder = only_waits ? *what.run : TGRUN_TRY(start_engine(session, what, is_live, detaches));
  session.run = folder.id();
  if (!what.run) session.draft.reset();
  if (!detaches) return Continuation(Watch{folder, what.is_submission ? what.task : "", !is_live, json});
  if (json) return json_object({{"run", folder.id()}});
  return fmt::format("Run {} goes on in the background. Call status to look, or with \"wait\" for its end.",
                     folder.id());
}

Continuation await_run(RunFolder folder, bool json) {
  return Watch{.folder = std::move(folder), .json = json};
}

Result<Reply> launch_draft(Session& session, Launch what, JsonValue arguments) {
  Draft draft = *session.draft;
  // The caller's work is in the folder, where the checks of a slot would not see it.
  if (what.is_submission) draft.set_unless_given("isolation", to_json("shared"));
  draft.settle_setup(session.setup);
  if (const std::string faults = draft.faults(); !faults.empty())
    return bad_input(fmt::format("The draft cannot run{}: {}",
                                 what.is_submission ? " in shared isolation, as your own work needs" : "",
                                 faults));
  what.input = draft.json();
  return launch(session, what, arguments);
}

}  // namespace tgrun::cli::serving
