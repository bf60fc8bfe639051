#include "runtime/core/state/task_transition.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/graph/reach.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/probes.hpp"
#include "runtime/core/state/rebuild.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/step_transition.hpp"
#include "runtime/core/state/task_reset.hpp"
#include "runtime/core/state/transition.hpp"
#include "runtime/core/state/verified.hpp"

namespace tgrun {
namespace {

using enum TaskStatus;

std::string_view what_is_lacking(const Standing& standing) {
  if (standing.needs_approval) return "no proof: nobody has approved it";
  if (standing.asks) return "no proof: its executor has stopped to ask";
  switch (
      standing.needs.value_or(standing.refuted_by == nullptr ? Role::executor : standing.refuted_by->role)) {
    case Role::gate: return "no proof: its gate has not run green";
    case Role::survey:
    case Role::probe: return "no proof: it may pass only on its own yardstick";
    case Role::reviewer: return "no proof: no reviewer has passed it";
    case Role::merge:
    case Role::landing_gate:
    case Role::closing_gate:
    case Role::land: return "no proof: it has not landed";
    case Role::base_check:
    case Role::checkpoint:
    case Role::red_check:
    case Role::executor: return "no proof: its executor has not exited cleanly";
  }
  std::unreachable();
}

class TaskTransition : Transition {
 public:
  using Transition::Transition;

  Result<> operator()(const AttemptStarted& /*started*/) {
    TGRUN_TRY(require_workable());
    TGRUN_TRY(require(!is_list_due(state_, index_), "it has not taken its list"));
    TGRUN_TRY(require(task_.open_attempt() == nullptr, "its last attempt is still open"));
    TGRUN_TRY(require(event_.attempt == task_.attempts.size() + 1, "the attempt is out of turn"));
    TGRUN_TRY(require(task_.charged_attempts < spec().max_attempts, "it has no attempts left"));
    TGRUN_TRY(require(task_.keeps_dependants() ||
                          std::ranges::none_of(state_.graph.dependants(index_),
                                               [&](TaskIndex other) {
                                                 return state_.graph.status(other) == done &&
                                                        !is_only_listed_by(state_.spec(other), spec().id);
                                               }),
                      "a done task builds on the work that it would replace"));
    const bool is_supplied = !task_.supplied->empty();
    const bool follows_one_left_behind =
        !is_supplied && task_.current() != nullptr && attempt().is_left_behind;
    task_.attempts.push_back({.number = event_.attempt,
                              .started_seq = event_.seq,
                              .is_supplied = is_supplied,
                              .follows_one_left_behind = follows_one_left_behind});
    task_.unclear_reviews = 0;
    return become(running);
  }

  Result<> operator()(const TaskWaiting& turned_away) {
    TGRUN_TRY(require_workable());
    TGRUN_TRY(require(!turned_away.worker.empty() && state_.wait_of(turned_away.worker) != nullptr,
                      "no provider has turned that worker away"));
    return wait(ForProvider{turned_away.worker});
  }

  Result<> operator()(const AttemptFailed& failure) {
    const Standing standing = TGRUN_TRY(standing_between_steps());
    const StepRecord* culprit = standing.refuted_by;
    TGRUN_TRY(require(culprit != nullptr || is_gate_stuck_on_former_base(state_, attempt()),
                      "none of its steps failed"));
    end_attempt(Attempt::Status::failed);
    attempt().failure = failure.cause;
    if (culprit == nullptr) {
      attempt().is_left_behind = true;
      return become(running);
    }
    note_culprits(standing);
    if (culprit->role == Role::landing_gate) {
      task_.answers_from = static_cast<std::uint32_t>(attempt().landings_before);
      if (state_.rules > 1 && !culprit->owner->empty()) bind_to(*culprit->owner);
    }
    attempt().is_left_behind = culprit->result->is_beyond_work && began_on_former_base(state_, attempt());
    // What others landed meanwhile is not the executor's fault.
    if (is_landing(culprit->role)) {
      ++task_.failed_landings_in_a_row;
    } else if (!attempt().is_left_behind) {
      charge();
      task_.failed_landings_in_a_row = 0;
    }
    return become(attempt().has_lost_conflict() ? landing : running);
  }

  Result<> operator()(const TaskDone& promotion) {
    TGRUN_TRY(require(task_.open_attempt() != nullptr, "no proof: it has no open attempt"));
    const Standing standing = standing_of(state_, index_);
    TGRUN_TRY(require(standing.proven(), what_is_lacking(standing)));
    TGRUN_TRY(standing_between_steps());
    TGRUN_TRY(require_contract(promotion.contract));
    TGRUN_TRY(require(promotion.verified == flaw_in_proof(state_, index_).empty(), "\"verified\" is untrue"));
    TGRUN_TRY(require(promotion.commit == attempt().landed(), "that is not the commit which landed"));
    end_attempt(Attempt::Status::passed);
    attempt().is_verified = promotion.verified;
    if (std::string doubt = waived_doubt(state_, index_); !doubt.empty()) {
      attempt().details.edit().doubt = std::move(doubt);
      attempt().details.edit().doubted_checks = task_.contract.checks;
    }
    note_removed_tests(state_, index_, event_.seq);
    note_done(state_, index_);
    return become(done);
  }

  Result<> operator()(const TaskSentBack& sent) {
    TGRUN_TRY(require(state_.status == RunStatus::running && task_.running_step() == nullptr,
                      "it cannot be sent back now"));
    const auto broken = tasks_broken_by(state_, index_);
    const auto id_of = [&](TaskIndex other) { return state_.graph.id(other); };
    TGRUN_TRY(require(!broken.empty() && std::ranges::equal(broken, sent.broke, {}, id_of),
                      "the closing gate has not found that"));
    std::vector<StepRecord> culprits;
    for (const TaskIndex other : broken) {
      if (const auto breach = breach_of(state_, other))
        culprits.emplace_back(*breach->check).owner = other == index_ ? "" : id_of(other);
    }
    attempt().details.edit().culprits = std::move(culprits);
    for (const std::string& other : sent.broke) bind_to(other);
    // Nobody had told its executor of those checks, so the attempt is not charged.
    end_attempt(Attempt::Status::failed);
    attempt().failure = sent.cause;
    attempt().is_sent_back = true;
    hold_back_dependants(state_, index_);
    const auto is_done = [&](TaskIndex other) { return state_.graph.status(other) == done; };
    for (const TaskIndex other : descendants(state_.graph, {index_}, is_done))
      hold_back_dependants(state_, other);
    task_.failed_landings_in_a_row = 0;
    return become(pending);
  }

  Result<> operator()(const TaskFailed& failure) {
    if (!is_list_due(state_, index_)) TGRUN_TRY(require_workable());
    forget_unfinished_checks(state_, index_);
    task_.cause = failure.cause;
    return become(failed);
  }

  Result<> operator()(const TaskBlocked& block) {
    const auto culprit = state_.graph.find(block.by);
    TGRUN_TRY(require(status() == pending, "it is not pending"));
    TGRUN_TRY(require(culprit && state_.graph.status(*culprit) == failed, "what blocks it has not failed"));
    task_.cause = block.by;
    return become(blocked);
  }

  Result<> operator()(const TaskReopened& /*reopened*/) {
    TGRUN_TRY(require(status() == failed || status() == blocked || state_.is_set_aside(index_) ||
                          !task_.open_question().empty(),
                      "it is neither failed nor blocked nor skipped, and asks nothing"));
    task_.wait = {};
    task_.cause.clear();
    task_.is_cancelled = task_.is_dropped = false;
    reset_counts(task_);
    return become(task_.is_left_out && state_.status == RunStatus::running ? skipped : pending);
  }

  Result<> operator()(const TaskCancelled& /*cancelled*/) {
    TGRUN_TRY(require(!has_ended(status()), "it has ended"));
    TGRUN_TRY(stop_task("it was cancelled"));
    task_.is_cancelled = true;
    return become(failed);
  }

  Result<> operator()(const TaskSkipped& skip) {
    const auto culprit = state_.graph.find(skip.by);
    TGRUN_TRY(require(status() != done, "it is done"));
    TGRUN_TRY(require(skip.by.empty() || (culprit && state_.is_set_aside(*culprit)),
                      "what it follows is not skipped"));
    TGRUN_TRY(stop_task(skip.by.empty() ? spec().id : skip.by));
    return become(skipped);
  }

  Result<> operator()(const TaskDropped& drop) {
    TGRUN_TRY(require(state_.has_branch(), "a shared folder has no branch"));
    TGRUN_TRY(
        require(drop.by.empty() || state_.graph.find(drop.by).has_value(), "what it follows is no task"));
    TGRUN_TRY(stop_task(drop.by.empty() ? spec().id : drop.by));
    note_drop(state_, index_, drop);
    if (drop.by.empty()) take_list_again(state_, index_);
    return become(skipped);
  }

  Result<> operator()(const ApprovalAsked& /*asked*/) {
    TGRUN_TRY(require_workable());
    TGRUN_TRY(require_approval_due());
    return wait(ForApproval{});
  }

  Result<> operator()(const AttemptApproved& approval) {
    TGRUN_TRY(require_approval_due());
    TGRUN_TRY(require_contract(approval.contract));
    TGRUN_TRY(require(approval.commit == attempt().work(), "that is not the attempt's work"));
    attempt().is_approved = true;
    return become(pending);
  }

  Result<> operator()(const AttemptRejected& rejection) {
    TGRUN_TRY(require_approval_due());
    end_attempt(Attempt::Status::failed);
    attempt().failure = "a person rejected it: " + rejection.why;
    attempt().is_rejected = true;
    note({Decision::Kind::rejection, rejection.why});
    charge();
    return become(pending);
  }

  Result<> operator()(const QuestionAsked& asked) {
    TGRUN_TRY(require(TGRUN_TRY(standing_between_steps()).asks && asked.question == attempt().question(),
                      "its executor has not asked that"));
    end_attempt(Attempt::Status::asked);
    return wait(ForAnswer{});
  }

  Result<> operator()(const QuestionAnswered& answered) {
    TGRUN_TRY(
        require(!task_.attempts.empty() && task_.open_attempt() == nullptr && !attempt().question().empty(),
                "its last attempt has asked nothing"));
    note(
        {Decision::Kind::answer, answered.answer, std::string(attempt().question()), answered.is_from_model});
    drop_question(state_, index_);
    return {};
  }

  Result<> operator()(const WorkDiscarded& discarded) {
    TGRUN_TRY(require(task_.current() != nullptr, "it has no work"));
    TGRUN_TRY(require(task_.running_step() == nullptr, "it is running"));
    discard_work(state_, index_, discarded.cause);
    // An item keeps its work meanwhile, but no place in the line, where this task would wait behind it.
    const auto has_work = [&](TaskIndex other) { return state_.tasks[other].current() != nullptr; };
    for (const TaskIndex other : descendants(state_.graph, {index_}, has_work)) {
      if (state_.tasks[other].running_step() == nullptr) interrupt(state_, other, event_.ts);
    }
    return {};
  }

  Result<> operator()(const NoteAdded& added) {
    note({.text = added.note, .is_from_model = added.is_from_model});
    return {};
  }

  Result<> operator()(const WorkSupplied& supplied) {
    TGRUN_TRY(require(state_.has_branch() && status() != done && task_.open_attempt() == nullptr,
                      "it takes no commit now"));
    task_.supplied = supplied.commit;
    return {};
  }

  Result<> operator()(const ReportSubmitted& submitted) {
    TGRUN_TRY(require(!state_.has_branch() && (status() == pending || status() == skipped) &&
                          !state_.is_set_aside(index_) && task_.open_attempt() == nullptr &&
                          !submitted.report.empty(),
                      "it takes no report now"));
    TGRUN_TRY(require(is_verifiable(*state_.plan, spec()), "nothing would check that report"));
    task_.supplied = submitted.report;
    task_.is_left_out = false;
    return become(pending);
  }

  Result<> operator()(const ChangesAStep auto& /*event*/) { return evolve_step(state_, index_, event_); }

  Result<> operator()(const ChangesTheRun auto& /*event*/) {
    return cannot_go_on("that event takes no task");
  }

 private:
  void end_attempt(Attempt::Status status) {
    attempt().status = status;
    attempt().ended_seq = event_.seq;
  }

  /// Whoever submitted the work asked for no worker, so none is paid to try again.
  void charge() {
    const bool is_submitted = attempt().is_supplied && !state_.has_branch();
    task_.charged_attempts = is_submitted ? spec().max_attempts : task_.charged_attempts + 1;
  }

  void note_culprits(const Standing& standing) {
    AttemptDetails& details = attempt().details.edit();
    details.doubt = standing.doubt;
    if (standing.refuted_by->role != Role::reviewer) details.culprits.push_back(*standing.refuted_by);
    for (const StepRecord* review : attempt().gate(Role::reviewer)) {
      if (review->result->verdict && !review->went_well()) details.culprits.push_back(*review);
    }
  }

  /// From now on that task's checks are part of this one's gate.
  void bind_to(const std::string& other) {
    auto& others = state_.closing.broken_by[spec().id];
    if (other != spec().id && std::ranges::count(others, other) == 0) others.push_back(other);
  }

  [[nodiscard]] Result<> stop_task(std::string cause) {
    TGRUN_TRY(require(task_.running_step() == nullptr, "one of its steps is still running"));
    if (is_active(status())) forget_unfinished_checks(state_, index_);
    if (task_.open_attempt() != nullptr) attempt().is_approved = false;
    task_.wait = {};
    task_.cause = std::move(cause);
    return {};
  }

  [[nodiscard]] Result<> require_approval_due() const {
    return require(needs_approval(state_, index_) && attempt().number == event_.attempt,
                   "that attempt does not wait for approval");
  }
};

}  // namespace

Result<> evolve_task(RunState& state, TaskIndex task, const Event& event) {
  return std::visit(TaskTransition(state, task, event), event.body);
}

}  // namespace tgrun
