#pragma once

#include <concepts>
#include <type_traits>

#include "messages/events.hpp"
#include "messages/steering.hpp"
#include "runtime/core/plan/keys.hpp"

// The stored name of every field, once for the writer and the reader. Stored runs depend on these: add to
// them, and never rename one.

namespace tgrun::schema {

template <class T, class... Listed>
concept Is = (std::same_as<std::remove_const_t<T>, Listed> || ...);

void fields(auto& field, keys::HasTable auto& part_of_plan) {
  keys::for_each_member(part_of_plan, [&](const auto& row, auto& member) { field(row.stored.name, member); });
}

void fields(auto& field, Is<Verdict> auto& verdict) {
  field("outcome", verdict.outcome);
  field("evidence", verdict.evidence);
}

void fields(auto& field, Is<Usage> auto& usage) {
  field("input_tokens", usage.input_tokens);
  field("cached_tokens", usage.cached_tokens);
  field("output_tokens", usage.output_tokens);
  field("cost_usd", usage.cost_usd);
  field("is_partial", usage.is_partial);
  field("is_notional", usage.is_notional);
}

void fields(auto& field, Is<TestCounts> auto& tests) {
  field("passed", tests.passed);
  field("failed", tests.failed);
  field("skipped", tests.skipped);
  field("errors", tests.errors);
  field("is_cut_off", tests.is_cut_off);
}

void fields(auto& field, Is<Survey> auto& survey) {
  field("change", survey.change);
  field("files", survey.files);
  field("as_found", survey.as_found);
  field("old_tests", survey.old_tests);
  field("old_tests_at_start", survey.old_tests_at_start);
  field("other_tasks", survey.other_tasks);
  field("build_files", survey.build_files);
  field("bare", survey.bare);
  field("test_checks", survey.test_checks);
  field("build_checks", survey.build_checks);
  field("unprobed_checks", survey.unprobed_checks);
  field("tampering", survey.tampering);
  field("may_lose_tests", survey.may_lose_tests);
  field("is_empty", survey.is_empty);
}

void fields(auto& field, Is<Origin> auto& origin) {
  field("plan_file", origin.plan_file);
  field("directory", origin.directory);
  field("workdir", origin.workdir);
}

void fields(auto& field, Is<RunCreated> auto& event) {
  field("format", event.format);
  field("run", event.run);
  fields(field, event.origin);
  field("inputs", event.inputs);
}

void fields(auto& field, Is<RunMoved> auto& event) {
  fields(field, event.origin);
}

void fields(auto& field, Is<PlanSet> auto& event) {
  field("redo", event.redo);
  field("regate", event.regate);
  field("dropped", event.dropped);
  field("plan", event.plan);
}

void fields(auto& field, Is<RunStarted> auto& event) {
  field("max_workers", event.max_workers);
  field("only", event.only);
  field("allow_red_base", event.allow_red_base);
  field("has_sandbox", event.has_sandbox);
  field("budget_usd", event.budget_usd);
  field("on", event.on);
  field("is_for_submissions", event.is_for_submissions);
  field("rules", event.rules);
  field("default_budget_usd", event.default_budget_usd);
  field("unpriced", event.unpriced);
  field("is_for_branch", event.is_for_branch);
}

void fields(auto& field, Is<RunEnded> auto& event) {
  field("status", event.status);
  field("cause", event.cause);
  field("signal", event.signal);
  field("is_late", event.is_late);
}

void fields(auto& /*field*/, Is<RunPaused, PauseLifted, BatchOpened, AttemptStarted, TaskReopened,
                                TaskCancelled, ApprovalAsked> auto& /*event*/) {}

void fields(auto& field, Is<TasksAdded> auto& event) {
  field("has_sandbox", event.has_sandbox);
  field("addition", event.addition);
}

void fields(auto& field, Is<ItemsListed> auto& event) {
  field("items", event.items);
}

void fields(auto& field, Is<WorkspaceRestored> auto& event) {
  field("checkpoint", event.checkpoint);
  field("saved", event.saved);
}

void fields(auto& field, Is<StepStarted> auto& event) {
  field("role", event.role);
  field("dispatch", event.dispatch);
  field("contract", event.contract);
  field("worker", event.worker);
  field("check", event.check);
  field("commit", event.commit);
}

void fields(auto& field, Is<StepFinished> auto& event) {
  field("role", event.role);
  field("dispatch", event.dispatch);
  field("exit_code", event.result.exit.code);
  field("signal", event.result.exit.signal);
  field("timed_out", event.result.exit.timed_out);
  field("failure", event.result.failure);
  field("output", event.result.output);
  field("errors", event.result.errors);
  field("verdict", event.result.verdict);
  field("question", event.result.question);
  field("usage", event.result.usage);
  field("commit", event.result.commit);
  field("tree", event.result.tree);
  field("changed", event.result.changed);
  field("conflicts", event.result.conflicts);
  field("base", event.result.base);
  field("reads_task_name", event.result.reads_task_name);
  field("tests", event.result.tests);
  field("survey", event.result.survey);
  field("refused", event.result.refused);
  field("advice", event.result.advice);
  field("left_behind", event.result.left_behind);
  field("is_unfit", event.result.is_unfit);
  field("is_beyond_work", event.result.is_beyond_work);
}

void fields(auto& field, Is<StepLost> auto& event) {
  field("role", event.role);
  field("dispatch", event.dispatch);
  field("kind", event.fault.kind);
  field("cause", event.fault.cause);
  field("retry_after_ms", event.fault.retry_after);
  field("usage", event.usage);
}

void fields(auto& field, Is<StepUsage> auto& event) {
  field("dispatch", event.dispatch);
  field("usage", event.usage);
}

void fields(auto& field, Is<TaskWaiting> auto& event) {
  field("worker", event.worker);
  field("cause", event.cause);
  field("until", event.until);
}

void fields(auto& field, Is<AttemptFailed, TaskFailed, WorkDiscarded> auto& event) {
  field("cause", event.cause);
}

void fields(auto& field, Is<TaskDone> auto& event) {
  field("contract", event.contract);
  field("verified", event.verified);
  field("commit", event.commit);
}

void fields(auto& field, Is<TaskSentBack> auto& event) {
  field("broke", event.broke);
  field("cause", event.cause);
}

void fields(auto& field, Is<TaskBlocked, TaskSkipped, TaskDropped> auto& event) {
  field("by", event.by);
}

void fields(auto& field, Is<BaseSet> auto& event) {
  field("commit", event.commit);
  field("head", event.head);
  field("uncommitted", event.uncommitted);
  field("uncommitted_count", event.uncommitted_count);
  field("is_named", event.is_named);
  field("left_out", event.left_out);
  field("branch", event.branch);
  field("has_remote", event.has_remote);
}

void fields(auto& field, Is<RebaseAsked> auto& event) {
  fields(field, event.base);
}

void fields(auto& field, Is<BranchRebuilt::Replayed> auto& landing) {
  field("was", landing.was);
  field("commit", landing.commit);
  field("tree", landing.tree);
}

void fields(auto& field, Is<BranchRebuilt::TakenOff> auto& taken) {
  field("task", taken.task);
  field("work", taken.work);
}

void fields(auto& field, Is<BranchRebuilt> auto& event) {
  field("kept", event.kept);
  field("replayed", event.replayed);
  field("taken_off", event.taken_off);
}

void fields(auto& field, Is<NoteAdded> auto& event) {
  field("note", event.note);
  field("is_from_model", event.is_from_model);
}

void fields(auto& field, Is<QuestionAsked> auto& event) {
  field("question", event.question);
}

void fields(auto& field, Is<QuestionAnswered> auto& event) {
  field("answer", event.answer);
  field("is_from_model", event.is_from_model);
}

void fields(auto& field, Is<WorkSupplied> auto& event) {
  field("commit", event.commit);
}

void fields(auto& field, Is<AttemptApproved> auto& event) {
  field("contract", event.contract);
  field("commit", event.commit);
}

void fields(auto& field, Is<AttemptRejected> auto& event) {
  field("why", event.why);
}

void fields(auto& field, Is<PlanningCounted> auto& event) {
  field("run", event.run);
  field("usage", event.usage);
}

void fields(auto& field, Is<RunSummarized> auto& event) {
  field("summary", event.summary);
}

void fields(auto& field, Is<Recollection> auto& entry) {
  field("id", entry.id);
  field("kind", entry.kind);
  field("text", entry.text);
}

void fields(auto& field, Is<StepBriefed> auto& event) {
  field("dispatch", event.dispatch);
  field("skills", event.skills);
  field("recalled", event.recalled);
}

void fields(auto& field, Is<StepPlaced> auto& event) {
  field("dispatch", event.dispatch);
  field("node", event.node);
  field("job", event.job);
}

void fields(auto& field, Is<CallHeld> auto& event) {
  field("dispatch", event.dispatch);
  field("call", event.call);
  field("server", event.server);
  field("tool", event.tool);
  field("arguments", event.arguments);
}

void fields(auto& field, Is<CallDecided> auto& event) {
  field("dispatch", event.dispatch);
  field("call", event.call);
  field("decision", event.decision);
  field("why", event.why);
}

void fields(auto& field, Is<ReportSubmitted> auto& event) {
  field("report", event.report);
}

void fields(auto& field, Is<TaskEdit> auto& edit) {
  field("title", edit.title);
  field("prompt", edit.prompt);
  field("run", edit.run);
  field("more_deps", edit.more_deps);
  field("priority", edit.priority);
}

void fields(auto& field, Is<TaskEdited> auto& event) {
  fields(field, event.edit);
}

/// Not stored, but sent between processes that may be of different versions. Only `add` has an addition.
void fields(auto& field, Is<Steering> auto& steering) {
  field("verb", steering.verb);
  field("task", steering.task);
  field("text", steering.text);
  field("commit", steering.commit);
  field("is_from_model", steering.is_from_model);
  field("subject", steering.subject);
  if (steering.verb == Steering::Verb::add) field("addition", steering.addition);
  if (steering.verb == Steering::Verb::edit) field("edit", steering.edit);
}

/// A value that is stored as an object.
template <class T>
concept Record = requires(void (*field)(), T& value) { fields(field, value); };

/// A value that is left out while it is empty or false. Numbers and names of enumerations are always there.
template <class T>
concept Omissible =
    std::same_as<T, bool> || requires(T value) { value.empty(); } || requires(T value) { value.has_value(); };

}  // namespace tgrun::schema
