#include "cli/terminal/progress.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/task_view.hpp"
#include "runtime/base/text/dollars.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun::cli {
namespace {

constexpr std::size_t max_detail_bytes = 400;

std::string line(std::string_view word, const Event& event, std::string_view detail = {}) {
  return fmt::format("{:<8} {}{}{}\n", word, event.task, detail.empty() ? "" : ": ",
                     headline(detail, max_detail_bytes));
}

bool is_recheck(Role role) {
  return role == Role::landing_gate || role == Role::closing_gate;
}

std::string describe_edit(const PlanSet& edit) {
  std::string text = "The plan was edited.";
  if (edit.redo.empty() && edit.regate.empty()) text += " The work so far stands.";
  if (!edit.dropped.empty())
    text +=
        fmt::format("\n  Taken off the branch, as the plan lacks them: {}", fmt::join(edit.dropped, ", "));
  if (!edit.redo.empty()) {
    text +=
        fmt::format("\n  Reopened, as their work or a dependency's changed: {}", fmt::join(edit.redo, ", "));
  }
  if (!edit.regate.empty()) {
    text += fmt::format("\n  Only gated again, as their checks changed: {}", fmt::join(edit.regate, ", "));
  }
  return text + '\n';
}

std::string describe_rebase(const BaseSet& base) {
  std::string_view name = base.branch;
  if (!consume(name, "refs/heads/")) consume(name, "refs/remotes/");
  return fmt::format("The work moves onto {}.\n{}", name.empty() ? "another commit" : name,
                     describe_base(base));
}

std::string describe_rebuild(const BranchRebuilt& rebuilt) {
  return fmt::format("{:<8} the branch now has {}, and is gated again\n", "rebuilt",
                     counted(rebuilt.kept + rebuilt.replayed.size(), "landing"));
}

}  // namespace

std::string describe_base(const BaseSet& base) {
  constexpr std::size_t short_id = 10;
  std::string text = "Its base is " + (base.head.empty() ? "empty" : base.head.substr(0, short_id));
  if (!base.uncommitted.empty()) {
    text += fmt::format(", with {}: {}{}", counted(base.uncommitted_count, "uncommitted file"),
                        fmt::join(base.uncommitted, ", "),
                        base.uncommitted.size() < base.uncommitted_count ? ", …" : "");
  }
  if (!base.left_out.empty()) {
    text += fmt::format(
        "\nIt leaves out untracked credentials, packages and database logs: {}\n"
        "  If the tasks need one, name it in .worktreeinclude, or make it with `setup`.",
        list_paths(base.left_out));
  }
  return text + '\n';
}

std::string describe_bound(std::optional<double> default_usd, const std::vector<std::string>& unpriced) {
  std::string text;
  if (default_usd) {
    text = fmt::format("It stops at {} of known cost. To change that: --budget USD, or --budget none\n",
                       format_dollars(*default_usd));
  }
  for (const std::string& worker : unpriced) {
    text += fmt::format(
        "The worker {} has no known price, so its cost may go uncounted. Give it a \"price\".\n", worker);
  }
  return text;
}

std::string ProgressLines::operator()(const Event& event) {
  changes_branch_ |= event.as<RebaseAsked>() != nullptr || event.as<TaskDropped>() != nullptr ||
                     event.as<BaseSet>() != nullptr;
  return event.task.empty() ? describe_run(event) : describe_task(event);
}

std::string ProgressLines::describe_run(const Event& event) {
  if (const auto* created = event.as<RunCreated>()) {
    is_new_run_ = true;
    return fmt::format("Run {} starts in {}\n", created->run, created->origin.workdir);
  }
  if (const auto* base = event.as<BaseSet>()) return describe_base(*base);
  if (const auto* rebase = event.as<RebaseAsked>()) return describe_rebase(rebase->base);
  if (const auto* rebuilt = event.as<BranchRebuilt>()) return describe_rebuild(*rebuilt);
  if (event.as<RunEnded>() != nullptr) {
    is_new_run_ = false;
    latest_workers_.clear();
    were_red_.clear();
    last_base_check_.clear();
  }
  if (event.as<RunPaused>() != nullptr)
    return "paused   running steps finish, and no other starts until `tgrun resume`\n";
  if (event.as<PauseLifted>() != nullptr) return "resumed  steps start again\n";
  if (const auto* added = event.as<TasksAdded>()) {
    note_fan_outs(*added->addition);
    const auto ids = added->addition->tasks | std::views::transform(&TaskSpec::id);
    return fmt::format("added    {}\n", headline(fmt::to_string(fmt::join(ids, ", ")), max_detail_bytes));
  }
  if (const auto* started = event.as<RunStarted>()) {
    const std::string bound = describe_bound(started->default_budget_usd, started->unpriced);
    if (!started->is_for_branch)
      return (is_new_run_ ? "" : "Resuming the run; done tasks stay done.\n") + bound;
    return (changes_branch_ ? "" : "The run has that base already. To name another: tgrun rebase REF\n") +
           bound;
  }
  const auto* edit = event.as<PlanSet>();
  if (edit != nullptr) {
    trials_ = edit->plan->trials;
    note_fan_outs(*edit->plan);
  }
  return edit == nullptr || is_new_run_ ? "" : describe_edit(*edit);
}

void ProgressLines::note_fan_outs(const Plan& plan) {
  for (const TaskSpec& task : plan.tasks) {
    if (task.is_fan_out()) fan_outs_.insert(task.id);
  }
}

std::string ProgressLines::describe_task(const Event& event) {
  if (const auto* listed = event.as<ItemsListed>())
    return line("listed", event,
                listed->items.empty() ? "the list is empty" : counted(listed->items.size(), "item"));
  // A resume does not repeat the plan. On a branch, only a fan-out works without a commit.
  if (const auto* step = event.as<StepStarted>();
      step != nullptr && step->role == Role::executor && has_commits_ && step->commit.empty())
    fan_outs_.insert(event.task);
  if (fan_outs_.contains(event.task)) {
    const auto* step = event.as<StepStarted>();
    if (step != nullptr && step->role == Role::executor) return {};
    if (event.as<TaskDone>() != nullptr) return line("done", event, "no item is left to do");
  }
  if (const auto* step = event.as<StepStarted>())
    return describe_takeover(event, *step) + describe_start(event, *step);
  if (const auto* step = event.as<StepFinished>()) {
    latest_workers_.erase(event.task);
    const bool is_news = step->role == Role::checkpoint && !step->result.failure.empty() &&
                         warnings_.insert(step->result.failure).second;
    if (is_news) return line("warning", event, "no checkpoint: " + step->result.failure);
    if (is_recheck(step->role)) return describe_recheck(event, *step);
    const bool is_unclear = step->role == Role::reviewer && !step->result.verdict;
    return is_unclear ? line("unclear", event, "the reviewer " + describe_review_end(step->result)) : "";
  }
  if (const auto* step = event.as<StepLost>()) {
    was_lost_.insert(event.task);
    // The wait or the takeover that follows says the same.
    if (step->fault.kind == Fault::Kind::provider) {
      turned_away_[event.task] = step->fault.cause;
      return {};
    }
    return line("lost", event, fmt::format("{} step: {}", name_of(step->role), step->fault.cause));
  }
  if (const auto* told = event.as<StepBriefed>())
    return tells_of_steps_ ? line("told", event, describe_briefing(*told)) : "";
  if (const auto* wait = event.as<TaskWaiting>())
    return line("waiting", event, describe_wait(wait->until, event.ts, wait->cause));
  if (const auto* asked = event.as<QuestionAsked>())
    return line("asks", event, asked->question) +
           fmt::format("         `tgrun answer {} TEXT`\n", shell_word(event.task));
  if (const auto* failure = event.as<AttemptFailed>()) {
    return line("red", event, fmt::format("attempt {}: {}", event.attempt, failure->cause));
  }
  if (const auto* done = event.as<TaskDone>()) {
    const auto started = started_.extract(event.task);
    if (has_commits_ && done->commit.empty())
      return line("done", event, "its checks are red, as they have to be until its work lands");
    return line("done", event,
                fmt::format("{} in {}", done->verified ? "verified" : "unverified",
                            format_duration(started ? event.ts - started.mapped() : Duration())));
  }
  if (const auto* sent = event.as<TaskSentBack>()) return line("reopened", event, sent->cause);
  if (const auto* failure = event.as<TaskFailed>()) return line("failed", event, failure->cause);
  if (const auto* block = event.as<TaskBlocked>()) return line("blocked", event, block->by + " failed");
  if (const auto* discard = event.as<WorkDiscarded>()) return line("reopened", event, discard->cause);
  return describe_steering(event);
}

std::string ProgressLines::describe_steering(const Event& event) {
  if (event.as<TaskReopened>() != nullptr) return line("reopened", event);
  if (event.as<TaskCancelled>() != nullptr) return line("failed", event, "it was cancelled");
  if (const auto* skip = event.as<TaskSkipped>())
    return line("skipped", event, skip->by.empty() ? "" : skip->by + " was skipped");
  if (const auto* drop = event.as<TaskDropped>())
    return line("dropped", event, drop->by.empty() ? "" : "it depends on " + drop->by);
  if (event.as<ApprovalAsked>() != nullptr)
    return line(
        "waiting", event,
        fmt::format("for `tgrun approve {0}`, or `tgrun reject {0} --why TEXT`", shell_word(event.task)));
  if (const auto* call = event.as<CallHeld>()) {
    return line("waiting", event, "to call " + describe_call(*call)) +
           fmt::format("         `tgrun approve {0}`, or `tgrun reject {0} --why TEXT`\n",
                       shell_word(event.task));
  }
  if (const auto* decided = event.as<CallDecided>()) {
    using enum CallDecided::Decision;
    if (decided->decision == withdrawn) return line("running", event, "its worker has withdrawn the call");
    return line(name_of(decided->decision), event,
                "its call" + (decided->why.empty() ? "" : ": " + decided->why));
  }
  if (const auto* answered = event.as<QuestionAnswered>()) return line("answered", event, answered->answer);
  if (event.as<TaskEdited>() != nullptr) return line("edited", event);
  if (const auto* rejection = event.as<AttemptRejected>()) return line("rejected", event, rejection->why);
  return event.as<AttemptApproved>() != nullptr ? line("approved", event) : "";
}

std::string ProgressLines::describe_takeover(const Event& event, const StepStarted& step) {
  if (step.worker.empty()) return {};
  // A task's reviews overlap, and only a step that was lost is taken over.
  if (was_lost_.erase(event.task) == 0) latest_workers_.erase(event.task);
  const std::string before = std::exchange(latest_workers_[event.task], step.worker);
  const auto cause = turned_away_.extract(event.task);
  if (before.empty() || before == step.worker) return {};
  return line("fallback", event,
              fmt::format("{} takes over{}", step.worker, cause ? "; " + cause.mapped() : " from " + before));
}

std::string ProgressLines::describe_recheck(const Event& event, const StepFinished& step) {
  constexpr std::size_t max_command_bytes = 200;
  const Recheck& recheck = rechecks_[event.task];
  const std::string subject =
      fmt::format("`{}`{}", headline(recheck.check, max_command_bytes),
                  recheck.commit.empty() ? "" : " on " + recheck.commit.substr(0, 10));
  if (step.result.succeeded())
    return were_red_.erase({event.task, recheck}) > 0
               ? line("flaky", event, subject + " has passed this time")
               : "";
  if (!were_red_.emplace(event.task, recheck).second) return {};
  return line(
      "red", event,
      fmt::format("at {}, {} {}", step.role == Role::closing_gate ? "the closing gate" : "its landing",
                  subject, describe_end(step.result)));
}

std::string ProgressLines::describe_start(const Event& event, const StepStarted& step) {
  if (is_recheck(step.role)) {
    const Recheck& recheck = rechecks_[event.task] = {step.check, step.commit};
    if (were_red_.contains({event.task, recheck})) return {};
  }
  if (step.role != Role::closing_gate) started_.try_emplace(event.task, event.ts);
  has_commits_ |= step.role == Role::gate && !step.commit.empty();
  if (!tells_of_steps_) return {};
  if (step.role == Role::gate) return line("gate", event, step.check);
  if (step.role == Role::reviewer) return line("review", event, step.worker);
  if (step.role == Role::base_check) {
    const bool is_trial = std::ranges::count(trials_, step.check, &Check::run) > 0;
    const bool is_repeat = std::exchange(last_base_check_, step.check) == step.check;
    return fmt::format("{:<8} {}{}\n", is_trial ? "trial" : "base", is_repeat ? "once more: " : "",
                       headline(step.check, max_detail_bytes));
  }
  if (step.role == Role::red_check) return line("gate", event, "must fail first: " + step.check);
  if (step.role == Role::landing_gate) return line("landing", event, step.check);
  if (step.role == Role::probe) return line("probe", event, step.check);
  if (step.role == Role::closing_gate)
    return line("closing", event,
                step.commit.empty() ? step.check : fmt::format("on {:.10}: {}", step.commit, step.check));
  if (step.role == Role::merge) return line("landing", event);
  if (!has_process(step.role)) return {};
  if (event.attempt == 1) return line("running", event, step.worker);
  return line("retry", event,
              fmt::format("attempt {}{}{}", event.attempt, step.worker.empty() ? "" : ", ", step.worker));
}

void print_progress(std::string_view line) {
  using enum Tone;
  static const std::map<std::string_view, Tone> tones{
      {"done", good},       {"approved", good},   {"failed", bad},       {"red", bad},
      {"rejected", bad},    {"blocked", warning}, {"waiting", warning},  {"paused", warning},
      {"warning", warning}, {"lost", warning},    {"unclear", warning},  {"skipped", faint},
      {"dropped", faint},   {"asks", warning},    {"fallback", warning}, {"flaky", warning}};
  const std::string_view word = line.substr(0, line.find(' '));
  const auto found = tones.find(word);
  print_note(TonedLine{{std::string(word), found == tones.end() ? plain : found->second},
                       {std::string(line.substr(word.size()))}});
}

}  // namespace tgrun::cli
