#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/run_choice.hpp"
#include "cli/stored_output.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/live_panel.hpp"
#include "cli/terminal/task_view.hpp"
#include "runtime/machine/store/activity_log.hpp"
#include "runtime/machine/store/step_tail.hpp"

namespace tgrun::cli {
namespace {

struct StepLog {
  std::uint32_t attempt;
  const StepRecord* step;
  StepFiles files;
};

std::vector<StepLog> logs_of(const ChosenRun& run, TaskIndex task,
                             std::optional<std::uint32_t> only_attempt) {
  std::vector<StepLog> logs;
  for (const Attempt& attempt : run.state.tasks[task].attempts) {
    for (const StepRecord& step : attempt.steps) {
      if (!has_process(step.role) || only_attempt.value_or(attempt.number) != attempt.number) continue;
      logs.push_back(
          {attempt.number, &step, run.folder.step_files(run.state.graph.id(task), step.dispatch, step.role)});
    }
  }
  return logs;
}

void write_step_log(JsonWriter& json, const StepLog& log) {
  json.field("attempt", log.attempt);
  json.field("role", log.step->role);
  json.field("id", log.step->id());
  write_stored_output(json, "output", log.files.output, unfiled_output(*log.step, log.files));
  write_stored_output(json, "errors", log.files.errors);
  if (path_exists(log.files.services)) write_stored_output(json, "services", log.files.services);
  json.key("activity").objects(read_activity(log.files.activity), [&](const Activity& activity) {
    write_activity_fields(json, activity);
  });
  json.field("prompt_file", path_if_there(log.files.prompt));
}

/// Prints steps one after another, each as far as it has come.
class StepPrinter {
 public:
  StepPrinter(const RunFollower& run, std::string task, bool raw)
      : run_(&run), task_(std::move(task)), raw_(raw) {}

  Result<> print(const Attempt& attempt, const StepRecord& step) {
    if (step.dispatch <= finished_ || !has_process(step.role)) return {};
    const bool hides_output = !raw_ && is_agents_step(*run_->state().plan, step);
    if (!tail_) {
      print_note(fmt::format("== attempt {}, {} {}\n", attempt.number, name_of(step.role),
                             step.check->run.empty() ? step.id() : step.check->run));
      tail_ = StepTail{run_->folder().step_files(task_, step.dispatch, step.role), !hides_output, !raw_};
    }
    const auto print = [&](std::string_view text) {
      print_data(text);
      is_in_a_line_ = !text.ends_with('\n');
    };
    TGRUN_TRY(tail_->read_on(step.ended.has_value(), print));
    if (!step.ended) return {};
    if (const auto said = unfiled_output(step, tail_->files); !said.empty() && !hides_output) print(said);
    if (std::exchange(is_in_a_line_, false)) print_data("\n");
    if (hides_output) print_result(indented(step.result->output, ""));
    print_note(fmt::format("== {}\n", describe_outcome(step)));
    finished_ = step.dispatch;
    tail_.reset();
    return {};
  }

 private:
  const RunFollower* run_;
  std::string task_;
  bool raw_;
  DispatchId finished_{};
  std::optional<StepTail> tail_;
  bool is_in_a_line_ = false;
};

/// Prints a task's logs from their start and then as they grow, until the task or the run has ended.
Result<> follow_logs(const RunFolder& folder, const std::string& task,
                     std::optional<std::uint32_t> only_attempt, bool raw) {
  RunFollower run(folder);
  StepPrinter printer(run, task, raw);
  for (; output_is_whole(); wait_to_poll(run.state())) {
    TGRUN_TRY(run.catch_up());
    const TaskIndex index = TGRUN_TRY(run.state().find_task(task));
    const auto& attempts = run.state().tasks[index].attempts;
    for (const Attempt& attempt : attempts) {
      if (only_attempt.value_or(attempt.number) != attempt.number) continue;
      for (const StepRecord& step : attempt.steps) TGRUN_TRY(printer.print(attempt, step));
    }
    if (!run.is_held() || has_ended(run.state().graph.status(index)) ||
        (only_attempt && attempts.size() > *only_attempt))
      break;
  }
  return {};
}

}  // namespace

Result<int> logs_command(Invocation& call) {
  std::string id;
  std::string attempt_text;
  RunChoice choice;
  bool follow = false;
  bool raw = false;
  const Arguments arguments{
      required("TASK", &id, "A task's id"),
      {"--attempt", &attempt_text, "Just this attempt", "N"},
      {"-f,--follow", &follow, "Go on printing as they grow, until the task or the run ends"},
      {"--raw", &raw, "An agent's output as it printed it, in place of its activity"},
      choice.argument(),
      call.json_flag()};
  TGRUN_TRY(call.parse(arguments));

  const auto attempt = TGRUN_TRY(read_count("--attempt", attempt_text));
  if (follow) {
    if (call.wants_json()) return bad_input("--follow prints text, and does not go with --json");
    TGRUN_TRY(follow_logs(TGRUN_TRY(choice.folder()), id, attempt, raw));
    return exit_status::ok;
  }
  const ChosenRun run = TGRUN_TRY(choice.read());
  const TaskIndex task = TGRUN_TRY(run.state.find_task(id));
  if (attempt > run.state.tasks[task].attempts.size()) {
    return bad_input(fmt::format("task \"{}\" has no attempt {}", id, attempt_text));
  }
  const auto logs = logs_of(run, task, attempt);
  if (call.wants_json()) {
    print_json(logs, write_step_log);
    return exit_status::ok;
  }
  if (logs.empty()) print_note(fmt::format("Task {} has not started.\n", id));
  for (const StepLog& log : logs) {
    // Headings go to standard error, so that a pipe gets the output alone.
    print_note(fmt::format("== attempt {}, {}\n", log.attempt, describe_step(*log.step)));
    TGRUN_TRY(print_stored_output(log.files.setup, Ending::line_feed));
    const auto activities = raw ? std::vector<Activity>() : read_activity(log.files.activity);
    for (const Activity& activity : activities) print_result(describe_activity(activity) + '\n');
    // An agent's own output is the same in its format, with its report.
    if (activities.empty() || !is_agents_step(*run.state.plan, *log.step)) {
      TGRUN_TRY(
          print_stored_output(log.files.output, Ending::line_feed, unfiled_output(*log.step, log.files)));
    } else {
      print_result(indented(log.step->result->output, ""));
    }
    TGRUN_TRY(print_stored_output(log.files.errors, Ending::line_feed));
    TGRUN_TRY(print_stored_output(log.files.services, Ending::line_feed));
  }
  return exit_status::ok;
}

}  // namespace tgrun::cli
