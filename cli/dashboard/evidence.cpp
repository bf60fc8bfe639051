#include "cli/dashboard/evidence.hpp"

#include "cli/dashboard/actions.hpp"
#include "cli/dashboard/changes.hpp"
#include "cli/dashboard/run_timeline.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/task_view.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/history.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/core/state/subject.hpp"
#include "runtime/core/state/verified.hpp"
#include "runtime/machine/store/step_tail.hpp"

namespace tgrun::cli {
namespace {

std::optional<std::uint64_t> seq_or_null(std::uint64_t seq) {
  return seq == 0 ? std::nullopt : std::optional(seq);
}

/// A probe may be red and say nothing against the work, as on the starting tree.
bool is_good(const StepRecord& step) {
  return step.went_well() || (step.role == Role::probe && step.finished());
}

std::optional<std::string> stored_text(const Path& file) {
  constexpr std::size_t max_bytes = 120'000;
  const auto text = read_excerpt(file, max_bytes);
  return text ? std::optional(printable(*text)) : std::nullopt;
}

/// A step that was cut short, or still runs, has its output only in its files.
std::string output_of(const RunState& state, const StepRecord& step, const StepFiles& files) {
  constexpr std::size_t max_bytes = 20'000;
  std::string text = printed_by(step);
  if (!text.empty() && step.finished()) return text;
  StepTail tail{.files = files, .reads_output = !is_agents_step(*state.plan, step), .reads_activity = false};
  tail.skip_to_last(max_bytes);
  std::string filed;
  std::ignore = tail.read_on(true, [&](std::string_view more) { filed += more; });
  return filed.empty() ? text : filed;
}

/// Writes the steps of one task.
struct StepWriter {
  JsonWriter& json;
  const RunFolder& folder;
  const RunState& state;
  const std::string& task;
  Audience audience;

  void write_fields(const Attempt& attempt, const StepRecord& step) const {
    constexpr std::size_t max_activity_lines = 200;
    const StepFiles files = folder.step_files(task, step.dispatch, step.role);
    const bool is_withheld = audience == Audience::others && !step.check->holdout.empty();
    const auto& verdict = step.result->verdict;
    Spend spend;
    spend.add(step);
    json.field("id", step.id());
    json.field("dispatch", step.dispatch);
    json.field("role", step.role);
    json.field("check", or_null(step.check->run));
    json.field("owner", or_null(owner_of(step, task)));
    json.field("outcome", describe_outcome(step) + describe_evidence(attempt, step));
    json.field("spend", spend.reported() ? describe_spend(spend) : "");
    json.field("is_good", is_good(step));
    json.field("started_seq", step.started_seq);
    json.field("ended_seq", seq_or_null(step.ended_seq));
    json.field("verdict", verdict ? &verdict->outcome : nullptr);
    json.field("evidence", verdict ? &verdict->evidence : nullptr);
    json.field("output",
               is_withheld ? "A hold-out's output is left out." : printable(output_of(state, step, files)));
    json.field("prompt", audience == Audience::owner && !step.worker.empty() ? stored_text(files.prompt)
                                                                             : std::nullopt);
    json.field("has_changes", ChangeSource::of_step(folder, task, step).has_value());
    write_activity_lines(json.key("activity"),
                         step.worker.empty() ? std::vector<Activity>() : read_activity(files.activity),
                         max_activity_lines);
  }

  /// The step that failed it, which at a landing another task may have run.
  void write_culprit(const Attempt& attempt) const {
    const StepRecord* culprit = attempt.failure.empty() ? nullptr : attempt.last_word();
    json.key("culprit");
    culprit == nullptr || culprit->went_well() ? json.value(std::nullopt)
                                               : json.object([&] { write_fields(attempt, *culprit); });
  }
};

void write_contract_fields(JsonWriter& json, const RunState& state, TaskIndex task) {
  const TaskSpec& spec = state.spec(task);
  json.field("prompt", or_null(spec.prompt));
  json.field("run", or_null(spec.run));
  json.field("contract", state.tasks[task].contract.text());
  json.key("validation").objects(state.plan->checks_of(spec), [&](const Check& check) {
    json.field("run", or_null(check.run));
    json.field("expect", or_null(check.expect));
    json.field("must_fail_first", check.must_fail_first);
    json.field("lasting", check.is_lasting());
    json.field("is_flaky", state.flaky_checks.contains(check.run));
    json.field("is_holdout", !check.holdout.empty());
  });
  json.field("protect", state.plan->protect_of(spec));
  json.key("services").objects(state.plan->services_of(spec), [&](const ServiceSpec& service) {
    json.field("name", service.name);
    json.field("run", service.run);
  });
  json.field("may_change", state.plan->may_change_of(spec));
  json.field("red_until", or_null(spec.options->red_until));
  json.field("require_review", spec.require_review);
  json.field("approve", spec.approve);
}

void write_span(JsonWriter& json, const RunState& state, TaskIndex task, const StepRecord& step) {
  json.array([&] {
    json.value(state.graph.id(task));
    json.value(step.role);
    json.value(wall_time_at(state, step.started));
    json.value(wall_time_at(state, end_of(state, step)));
    json.value(!step.ended || is_good(step));
  });
}

}  // namespace

void write_evidence_fields(JsonWriter& json, const RunFolder& folder, const RunState& state, TaskIndex task,
                           Audience audience) {
  const std::string& id = state.graph.id(task);
  json.field("id", id);
  write_contract_fields(json, state, task);
  const CallHeld* call = state.tasks[task].open_call();
  const bool is_flawed = state.graph.status(task) == TaskStatus::done && !state.verified(task) &&
                         is_verifiable(*state.plan, state.spec(task));
  const bool is_fan_out = state.spec(task).is_fan_out();
  std::string cause =
      is_flawed ? "Not verified: " + printable(why_unverified(state, task)) : describe_cause(state, task);
  // Its list of items says these better.
  if (is_fan_out &&
      (shown_status(state, task) != state.graph.status(task) || (is_flawed && items_of(state, task).empty())))
    cause.clear();
  json.field("cause", or_null(cause));
  json.field("call", or_null(call == nullptr ? "" : printable(describe_call(*call))));
  json.field("commit", or_null(state.commit_of(task)));
  json.field("question", or_null(question_of(state, task)));
  json.field("decisions", *state.tasks[task].decisions | std::views::transform(describe_decision) |
                              std::views::transform(printable));
  json.field("next", next_commands(state, task));
  const auto actions = actions_for(state, task);
  json.field("actions", actions);
  if (is_fan_out) {
    json.key("items_concerned").object([&] {
      for (const Steering::Verb verb : actions) json.field(name_of(verb), items_concerned(state, task, verb));
    });
  }
  json.field("subject", subject_of(state, task));
  json.field("has_changes", !is_fan_out && ChangeSource::of_task(folder, state, task).has_value());
  const StepWriter steps{json, folder, state, id, audience};
  json.key("attempts").objects(state.tasks[task].attempts, [&](const Attempt& attempt) {
    // The engine's own steps are of interest only where they went wrong.
    const auto is_shown = [](const StepRecord& step) {
      return has_process(step.role) || (step.ended && !step.went_well());
    };
    json.field("n", attempt.number);
    json.field("failure", or_null(attempt.failure));
    json.field("is_approved", attempt.is_approved);
    steps.write_culprit(attempt);
    json.key("steps").objects(attempt.steps | std::views::filter(is_shown),
                              [&](const StepRecord& step) { steps.write_fields(attempt, step); });
  });
}

void write_activity_lines(JsonWriter& json, std::span<const Activity> activities, std::size_t count) {
  constexpr std::size_t max_bytes = 300;
  json.objects(activities.last(std::min(count, activities.size())), [&](const Activity& activity) {
    json.field("kind", activity.kind);
    json.field("text", printable(headline(describe_activity(activity), max_bytes)));
  });
}

void write_results(JsonWriter& json, const RunState& state) {
  const Metrics metrics = Metrics::of(state);
  json.object([&] {
    write_metrics_fields(json, state, metrics);
    json.key("tasks").objects(state.graph.tasks(), [&](TaskIndex task) {
      Spend spend;
      spend.add(state.tasks[task].attempts);
      json.field("id", state.graph.id(task));
      json.field("work_ms", metrics.work_of[task]);
      json.field("cost_usd", spend.reported().value_or(Usage()).cost_usd);
      json.field("cost", describe_task_cost(state.tasks[task]));
    });
    json.key("spans").array([&] {
      for (const TaskIndex task : state.graph.tasks()) {
        for (const Attempt& attempt : state.tasks[task].attempts) {
          for (const StepRecord& step : attempt.steps) write_span(json, state, task, step);
        }
      }
    });
  });
}

}  // namespace tgrun::cli
