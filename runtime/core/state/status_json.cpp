#include "runtime/core/state/status_json.hpp"

#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/overview.hpp"
#include "runtime/core/state/probes.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/verified.hpp"

namespace tgrun {
namespace {

void write_spend(JsonWriter& json, const Spend& spend) {
  json.field("cost_usd", spend.cost_usd());
  const auto usage = spend.reported();
  if (!usage) {
    json.field("usage", std::nullopt);
    return;
  }
  json.key("usage").object([&] {
    json.field("input_tokens", usage->input_tokens);
    json.field("cached_tokens", usage->cached_tokens);
    json.field("output_tokens", usage->output_tokens);
    json.field("known_cost_usd", usage->cost_usd);
    json.field("notional_cost_usd", spend.notional_usd());
  });
}

void write_spend_by_role(JsonWriter& json, const Spend& spend) {
  write_spend(json, spend);
  if (!spend.reported()) return;
  json.key("by_role").object([&] {
    for (const Role role : {Role::executor, Role::reviewer})
      json.key(name_of(role)).object([&] { write_spend(json, spend.of(role)); });
    if (spend.of_planning().reported())
      json.key("planner").object([&] { write_spend(json, spend.of_planning()); });
  });
}

template <class Steps>
void write_spend_of(JsonWriter& json, const Steps& steps) {
  Spend spend;
  spend.add(steps);
  std::same_as<Steps, StepRecord> ? write_spend(json, spend) : write_spend_by_role(json, spend);
}

void write_step(JsonWriter& json, const StepRecord& step) {
  json.field("id", step.id());
  json.field("role", step.role);
  const char* end = step.lost ? "lost" : "finished";
  json.field("status", step.ended ? end : "running");
  json.field("started", step.started);
  json.field("ended", step.ended);
  if (step.placement) {
    json.field("node", step.placement->node);
    json.field("job", step.placement->job);
  }
  if (step.finished()) json.field("exit_code", step.result->exit.code);
  if (!step.result->failure.empty()) json.field("failure", step.result->failure);
  if (!step.result->refused.empty()) json.field("refused", step.result->refused);
  if (!step.result->left_behind.empty()) json.field("left_behind", step.result->left_behind);
  if (!step.worker.empty()) write_spend_of(json, step);
}

void write_check(JsonWriter& json, const Attempt& attempt, const StepRecord& check) {
  json.field("run", check.check->run);
  if (!check.owner->empty() && check.role == Role::gate) json.field("of", *check.owner);
  json.field("exit_code", check.result->exit.code);
  json.field("timed_out", check.result->exit.timed_out);
  json.field("output", check.result->output);
  if (const auto& tests = check.result->tests) {
    json.key("tests").object([&] {
      json.field("passed", tests->passed);
      json.field("failed", tests->failed);
      json.field("errors", tests->errors);
      json.field("skipped", tests->skipped);
      json.field("summary", describe_tests(attempt, check));
    });
  }
}

void write_attempt(JsonWriter& json, const Attempt& attempt) {
  const StepRecord* executor = attempt.last(Role::executor);
  const StepRecord* reviewer = attempt.deciding_review();
  const auto verdict = reviewer == nullptr ? std::nullopt : reviewer->result->verdict;
  json.field("n", attempt.number);
  json.field("status", attempt.status);
  json.field("failure", or_null(attempt.failure));
  if (!attempt.question().empty()) json.field("question", attempt.question());
  json.field("checkpoint", or_null(attempt.checkpoint()));
  json.field("executor_id", or_null(executor == nullptr ? "" : executor->id()));
  json.field("exit_code", executor == nullptr ? nullptr : &executor->result->exit.code);
  json.field("report", executor == nullptr ? nullptr : &executor->result->output);
  json.field("base", or_null(attempt.base()));
  json.field("commit", or_null(attempt.work()));
  for (const Role role : {Role::gate, Role::landing_gate, Role::closing_gate}) {
    const auto checks = attempt.gate(role);
    if (role == Role::closing_gate && checks.empty()) continue;
    json.key(name_of(role)).objects(checks, [&](const StepRecord* check) {
      write_check(json, attempt, *check);
    });
  }
  json.field("reviewer_id", or_null(reviewer == nullptr ? "" : reviewer->id()));
  json.field("verdict", verdict ? &verdict->outcome : nullptr);
  json.field("evidence", verdict ? &verdict->evidence : nullptr);
  if (const auto reviews = attempt.reviews(); reviews.size() > 1) {
    json.key("reviews").objects(reviews, [&](const StepRecord* review) {
      const auto& own = review->result->verdict;
      json.field("reviewer_id", review->id());
      json.field("verdict", own ? &own->outcome : nullptr);
      json.field("evidence", own ? &own->evidence : nullptr);
    });
  }
  if (attempt.is_approved || attempt.is_rejected) json.field("approved", attempt.is_approved);
  if (attempt.briefing) {
    json.field("skills", attempt.briefing->skills);
    json.key("recalled").objects(attempt.briefing->recalled, [&](const Recollection& entry) {
      json.field("id", entry.id);
      json.field("kind", entry.kind);
      json.field("text", entry.text);
    });
  }
  write_spend_of(json, attempt);
  json.key("steps").objects(attempt.steps, [&](const StepRecord& step) { write_step(json, step); });
}

void write_progress(JsonWriter& json, const Progress& progress) {
  json.object([&] {
    json.field("total", progress.total);
    for (std::size_t status = 0; status < progress.counts.size(); ++status)
      json.field(name_of(static_cast<TaskStatus>(status)), progress.counts.at(status));
  });
}

void write_decisions(JsonWriter& json, const std::vector<Decision>& decisions) {
  json.objects(decisions, [&](const Decision& decision) {
    json.field("kind", decision.kind);
    json.field("subject", or_null(decision.subject));
    json.field("text", decision.text);
    json.field("from_model", decision.is_from_model);
  });
}

}  // namespace

void write_run_fields(JsonWriter& json, const RunState& state) {
  json.field("run", state.id);
  json.field("name", state.plan->name);
  json.field("status", state.status);
  json.field("paused", state.is_paused);
  json.field("cause", or_null(state.cause));
  json.field("summary", or_null(state.summary));
  json.field("plan_file", or_null(state.origin.plan_file));
  json.field("workdir", state.origin.workdir);
  json.field("isolation", state.plan->isolation);
  json.field("has_sandbox", state.has_sandbox);
  json.field("on", state.venue);
  json.field("branch", or_null(state.branch.tip().empty() ? "" : RunRefs(state.id).branch_name()));
  json.field("base", or_null(state.branch.base.commit));
  json.field("tip", or_null(state.branch.tip()));
  json.field("created", state.created);
  json.field("updated", state.updated);
  json.field("seq", state.seq);
  json.field("budget_usd", state.budget_usd());
  write_spend_by_role(json, state.spend());
  write_progress(json.key("progress"), state.graph.progress());
  if (state.plan->inputs.empty()) return;
  json.key("inputs").object([&] {
    for (const Variable& input : state.plan->input_values()) json.field(input.name, input.value);
  });
}

void write_task_fields(JsonWriter& json, const RunState& state, TaskIndex task) {
  const TaskSpec& spec = state.spec(task);
  const TaskState& progress = state.tasks[task];
  const TaskStatus status = state.graph.status(task);
  json.field("id", spec.id);
  json.field("title", or_null(spec.options->title));
  json.field("phase", or_null(spec.options->phase));
  json.field("deps", spec.deps);
  json.field("status", status == TaskStatus::done ? shown_status(state, task) : status);
  if (spec.is_fan_out()) write_progress(json.key("items"), progress_of_items(state, task));
  if (const auto& item = spec.options->item) {
    json.field("item", item->text);
    json.field("item_of", item->of);
  }
  if (state.is_dropped(task)) json.field("dropped", true);
  json.field("verified", state.verified(task));
  if (status == TaskStatus::done && !state.verified(task) && is_verifiable(*state.plan, spec))
    json.field("why_unverified", why_unverified(state, task));
  if (const auto flaky = state.flaky_checks_of(task); !flaky.empty())
    json.field("flaky_checks", flaky | std::views::transform(&Check::run));
  json.field("cause", or_null(describe_cause(state, task)));
  json.field("commit", or_null(state.commit_of(task)));
  json.field("question", or_null(progress.open_question()));
  if (!progress.decisions->empty()) write_decisions(json.key("decisions"), *progress.decisions);
  if (state.spec(task).approve) json.field("needs_approval", needs_approval(state, task));
  if (const CallHeld* call = progress.open_call()) {
    json.key("held_call").object([&] {
      json.field("server", call->server);
      json.field("tool", call->tool);
      json.field("arguments", call->arguments);
    });
  }
  if (const ProviderWait* wait = state.provider_awaited_by(task)) {
    json.key("waiting").object([&] {
      json.field("worker", state.waiting<ForProvider>(task)->worker);
      json.field("cause", wait->cause);
      json.field("until", wait->until);
    });
  }
  write_spend_of(json, progress.attempts);
  json.key("attempts").objects(progress.attempts, [&](const Attempt& attempt) {
    write_attempt(json, attempt);
    json.field("ref",
               or_null(attempt.base().empty() ? "" : RunRefs(state.id).attempt(spec.id, attempt.number)));
  });
}

void write_metrics_fields(JsonWriter& json, const RunState& state, const Metrics& metrics) {
  json.field("wall_ms", metrics.wall);
  json.field("work_ms", metrics.work);
  json.field("agent_ms", metrics.agent);
  json.field("parallelism", metrics.parallelism());
  json.field("critical_path",
             metrics.critical_path | std::views::transform([&](TaskIndex task) -> std::string_view {
               return state.graph.id(task);
             }));
  json.field("critical_path_ms", metrics.critical_work);
}

std::string status_json(const RunState& state, const BranchStatus& branch) {
  std::string text;
  stream_status_json(state, [&](std::string_view piece) { text += piece; }, branch);
  return text;
}

void stream_status_json(const RunState& state, const std::function<void(std::string_view)>& take,
                        const BranchStatus& branch) {
  constexpr std::size_t piece_bytes = 65536;
  std::string text;
  JsonWriter json(text);
  json.object([&] {
    write_run_fields(json, state);
    write_overview(json.key("overview"), state, branch);
    json.key("metrics").object([&] { write_metrics_fields(json, state, Metrics::of(state)); });
    json.key("tasks").objects(state.graph.tasks(), [&](TaskIndex task) {
      write_task_fields(json, state, task);
      if (text.size() < piece_bytes) return;
      take(text);
      text.clear();
    });
    if (branch.base_moved_by > 0) json.field("base_moved_by", branch.base_moved_by);
  });
  take(text + '\n');
}

}  // namespace tgrun
