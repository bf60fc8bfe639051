#include "runtime/core/state/task_transition.hpp"

#include <fmt/core.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/probes.hpp"
#include "runtime/core/state/rebuild.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/step_effects.hpp"
#include "runtime/core/state/task_reset.hpp"
#include "runtime/core/state/verified.hpp"

namespace tgrun {
namespace {

using enum TaskStatus;

[[gnu::noinline]] Result<> refuse(std::string_view why) {
  return cannot_go_on(std::string(why));
}

Result<> require(bool holds, std::string_view otherwise) {
  return holds ? Result<>() : refuse(otherwise);
}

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

/// Each call checks all that it must before it changes anything.
class Transition {
 public:
  Transition(RunState& state, TaskIndex index, const Event& event)
      : state_(state), index_(index), task_(state.tasks[index]), event_(event) {}

  Result<> operator()(const AttemptStarted& /*started*/) {
    TGRUN_TRY(require_workable());
    TGRUN_TRY(require(task_.open_attempt() == nullptr, "its last attempt is still open"));
    TGRUN_TRY(require(event_.attempt == task_.attempts.size() + 1, "the attempt is out of turn"));
    TGRUN_TRY(require(task_.charged_attempts < spec().max_attempts, "it has no attempts left"));
    TGRUN_TRY(
        require(task_.keeps_dependants() ||
                    std::ranges::none_of(state_.graph.dependants(index_),
                                         [&](TaskIndex other) { return state_.graph.status(other) == done; }),
                "a done task builds on the work that it would replace"));
    task_.attempts.push_back(
        {.number = event_.attempt, .started_seq = event_.seq, .is_supplied = !task_.supplied->empty()});
    task_.unclear_reviews = 0;
    return become(running);
  }

  Result<> operator()(const StepStarted& step) {
    const Standing standing = TGRUN_TRY(standing_before(step.role));
    TGRUN_TRY(require_contract(step.contract));
    TGRUN_TRY(require(!state_.is_paused || step.role == Role::land, "the run is paused"));
    TGRUN_TRY(require(standing.needs == step.role && !standing.awaits_reviews, "that step is out of turn"));
    const StepRecord* executor = attempt().last(Role::executor);
    TGRUN_TRY(require(executor == nullptr || executor->dispatch != step.dispatch,
                      "an executor cannot check its own work"));
    TGRUN_TRY(require(step.dispatch > state_.last_dispatch, "the dispatch id was used before"));
    TGRUN_TRY(require(step.check == standing.check().check.run, "that is not the next check of its gate"));
    TGRUN_TRY(
        require(step.commit == standing.commit, "that is not the commit which the step has to work on"));
    TGRUN_TRY(require(!standing.awaits_line, "those ahead of it have not landed"));
    TGRUN_TRY(require(step.role != Role::merge || !state_.branch.batch, "a batch is being gated"));
    state_.last_dispatch = step.dispatch;
    state_.work_has_started |= step.role == Role::executor;
    if (step.role == Role::checkpoint)
      attempt().landings_before = task_.answers_from.value_or(state_.branch.landings.size());
    if (step.role == Role::merge) attempt().forget_landing();
    const bool is_red_test = step.role == Role::gate && !spec().options->red_until.empty();
    attempt().steps.push_back({.role = step.role,
                               .expects_red = step.role == Role::red_check || is_red_test,
                               .weighs_doubt = !standing.doubt.empty(),
                               .seat = standing.seat,
                               .dispatch = step.dispatch,
                               .worker = step.worker,
                               .check = standing.check().check,
                               .owner = standing.check().owner,
                               .commit = step.commit,
                               .started = event_.ts,
                               .started_seq = event_.seq});
    if (step.role == Role::closing_gate) return {};
    if (is_landing(step.role)) return become(landing);
    return become(step.role == Role::reviewer ? reviewing : running);
  }

  Result<> operator()(const StepFinished& step) {
    StepRecord& record = *TGRUN_TRY(running_step(step.role, step.dispatch));
    const auto& verdict = step.result.verdict;
    TGRUN_TRY(require(!verdict || step.role == Role::reviewer, "only a reviewer gives a verdict"));
    TGRUN_TRY(require(!verdict || verdict->outcome == Outcome::fail ||
                          (step.result.succeeded() && !trim(verdict->evidence).empty()),
                      "a PASS needs evidence and a reviewer that exited cleanly"));
    TGRUN_TRY(require(step.result.question.empty() || step.role == Role::executor, "only an executor asks"));
    const bool makes_commit =
        step.role == Role::checkpoint || step.role == Role::executor || step.role == Role::merge;
    TGRUN_TRY(require(!makes_commit || !state_.has_branch() || !step.result.succeeded() ||
                          (!step.result.commit.empty() && !step.result.tree.empty()),
                      "it names no commit"));
    TGRUN_TRY(require(step.role != Role::land || step.result.succeeded(),
                      "a landing that fails is lost, not finished"));
    TGRUN_TRY(require(step.result.survey.has_value() == (step.role == Role::survey),
                      "findings belong to a survey, and each has them"));
    bill(record, step.result.usage);
    drop_call();
    record.end(event_.ts, event_.seq, step.result);
    if (std::string loss = is_check(step.role) ? tests_lost_since_done(state_, index_, record) : "";
        !loss.empty())
      record.result.edit().failure = std::move(loss);
    take_effect(state_, index_, record);
    end_wait(record);
    if (step.role == Role::reviewer && !verdict) {
      ++task_.unclear_reviews;
      ++task_.setbacks_in_a_row;
    } else {
      task_.setbacks_in_a_row = 0;
    }
    return {};
  }

  Result<> operator()(const StepLost& step) {
    StepRecord& record = *TGRUN_TRY(running_step(step.role, step.dispatch));
    bill(record, step.usage);
    drop_call();
    std::string_view evidence = step.fault.cause;  // The lines after the first, such as a service's log.
    const std::string cause(take_until(evidence, '\n'));
    record.end(event_.ts, event_.seq,
               {.errors = std::string(evidence), .failure = cause, .usage = step.usage});
    record.lost = true;
    if (step.fault.kind == Fault::Kind::mishap) ++task_.setbacks_in_a_row;
    if (step.role == Role::executor) note_executor_end(state_, index_, event_.seq);
    if (step.role == Role::closing_gate && task_.setbacks_in_a_row >= max_setbacks_in_a_row) {
      task_.setbacks_in_a_row = 0;
      note_closing_check(state_, index_, record);
    }
    if (step.fault.kind == Fault::Kind::access) state_.waits[record.worker].shut_out(step.fault, event_.ts);
    if (step.fault.kind == Fault::Kind::provider) {
      // The built-in agent keeps what it got for its calls. A CLI starts over, and would pay for the same
      // ones without end.
      const WorkerSpec* worker = state_.plan->find_worker(record.worker);
      if (worker != nullptr && is_built_in_agent(worker->kind) && step.usage && step.usage->output_tokens > 1)
        end_wait(record);
      constexpr std::uint64_t scatter = 2654435761;
      state_.waits[record.worker].extend(
          step.fault, record.started, event_.ts, state_.plan->max_wait.value_or(default_max_wait),
          static_cast<std::uint64_t>(event_.ts.time_since_epoch().count()) * scatter);
    }
    return {};
  }

  Result<> operator()(const StepUsage& used) {
    bill(*TGRUN_TRY(running_step(std::nullopt, used.dispatch)), used.usage);
    return {};
  }

  Result<> operator()(const StepBriefed& briefing) {
    TGRUN_TRY(running_step(Role::executor, briefing.dispatch));
    attempt().briefing = std::make_shared<StepBriefed>(briefing);
    return {};
  }

  Result<> operator()(const StepPlaced& placed) {
    StepRecord& record = *TGRUN_TRY(running_step(std::nullopt, placed.dispatch));
    record.placement = std::make_shared<StepPlaced>(placed);
    return {};
  }

  Result<> operator()(const CallHeld& call) {
    TGRUN_TRY(running_step(Role::executor, call.dispatch));
    TGRUN_TRY(require(task_.open_call() == nullptr, "another of its calls is held"));
    task_.call = std::make_shared<HeldCall>(call);
    return wait(ForApproval{});
  }

  Result<> operator()(const CallDecided& decided) {
    TGRUN_TRY(running_step(Role::executor, decided.dispatch));
    const CallHeld* call = task_.open_call();
    TGRUN_TRY(require(call != nullptr && call->call == decided.call, "that call is not held"));
    if (decided.decision == CallDecided::Decision::rejected)
      note({Decision::Kind::refused_call, decided.why, fmt::format("{} of {}", call->tool, call->server)});
    task_.call = std::make_shared<HeldCall>(*call, decided, event_.seq);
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
    TGRUN_TRY(require(culprit != nullptr, "none of its steps failed"));
    end_attempt(Attempt::Status::failed);
    attempt().failure = failure.cause;
    note_culprits(standing);
    if (culprit->role == Role::landing_gate) {
      task_.answers_from = static_cast<std::uint32_t>(attempt().landings_before);
      if (state_.rules > 1 && !culprit->owner->empty()) bind_to(*culprit->owner);
    }
    // What others landed meanwhile is not the executor's fault.
    if (is_landing(culprit->role)) {
      ++task_.failed_landings_in_a_row;
    } else {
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
    task_.failed_landings_in_a_row = 0;
    return become(pending);
  }

  Result<> operator()(const TaskFailed& failure) {
    TGRUN_TRY(require_workable());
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

  Result<> operator()(const ChangesTheRun auto& /*event*/) {
    return cannot_go_on("that event takes no task");
  }

 private:
  [[nodiscard]] const TaskSpec& spec() const { return state_.spec(index_); }
  [[nodiscard]] TaskStatus status() const { return state_.graph.status(index_); }
  [[nodiscard]] Attempt& attempt() const { return task_.attempts.back(); }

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

  void note(Decision decision) { task_.decisions.edit().push_back(std::move(decision)); }

  void drop_call() {
    if (std::exchange(task_.call, nullptr)) state_.graph.set_status(index_, running);
  }

  /// A worker's latest word on what the running step has used takes the place of its earlier one.
  void bill(StepRecord& step, const std::optional<Usage>& usage) {
    if (!usage) return;
    const double more =
        usage->billed_usd() - std::exchange(step.result.edit().usage, usage).value_or(Usage()).billed_usd();
    task_.billed_usd += more;
    state_.billed_usd += more;
  }

  /// A step that began before the wait ended says nothing of the provider now.
  void end_wait(const StepRecord& step) {
    const ProviderWait* provider = state_.wait_of(step.worker);
    if (provider != nullptr && step.started >= provider->until) state_.waits.erase(step.worker);
  }

  [[nodiscard]] Result<> stop_task(std::string cause) {
    TGRUN_TRY(require(task_.running_step() == nullptr, "one of its steps is still running"));
    if (is_active(status())) forget_unfinished_checks(state_, index_);
    if (task_.open_attempt() != nullptr) attempt().is_approved = false;
    task_.wait = {};
    task_.cause = std::move(cause);
    return {};
  }

  Result<> wait(Wait what) {
    task_.wait = std::move(what);
    return become(waiting);
  }

  Result<> become(TaskStatus next) {
    state_.graph.set_status(index_, next);
    return {};
  }

  [[nodiscard]] Result<> require_workable() const {
    TGRUN_TRY(require(state_.status == RunStatus::running, "no engine holds the run"));
    if (status() != pending && !is_active(status())) {
      return cannot_go_on(fmt::format("it is {}", name_of(status())));
    }
    TGRUN_TRY(require(task_.open_question().empty(), "its question has no answer"));
    TGRUN_TRY(require(state_.graph.dependencies_done(index_), "its dependencies are not done"));
    return require(task_.running_step() == nullptr, "one of its steps is still running");
  }

  [[nodiscard]] Result<Standing> standing_between_steps() const {
    TGRUN_TRY(require_workable());
    TGRUN_TRY(require(task_.open_attempt() != nullptr && attempt().number == event_.attempt,
                      "that attempt is not open"));
    return standing_of(state_, index_);
  }

  /// A done task has the closing gate's steps, and a review may start beside others.
  [[nodiscard]] Result<Standing> standing_before(Role role) const {
    const StepRecord* other = task_.running_step();
    if (role == Role::closing_gate) {
      TGRUN_TRY(require(state_.status == RunStatus::running && other == nullptr, "it can take no step now"));
      return at_closing_gate(state_, index_).value_or(Standing());
    }
    if (role == Role::reviewer && other != nullptr && other->role == role && !other->weighs_doubt &&
        attempt().number == event_.attempt)
      return standing_of(state_, index_);
    return standing_between_steps();
  }

  [[nodiscard]] Result<> require_approval_due() const {
    return require(needs_approval(state_, index_) && attempt().number == event_.attempt,
                   "that attempt does not wait for approval");
  }

  [[nodiscard]] Result<> require_contract(std::string_view contract) const {
    return require(task_.contract.is_written_as(contract), "the contract is not the plan's");
  }

  /// With no `role`, in any.
  [[nodiscard]] Result<StepRecord*> running_step(std::optional<Role> role, DispatchId dispatch) const {
    const StepRecord* step = task_.running_step(dispatch);
    TGRUN_TRY(require(step != nullptr && (!role || step->role == role) && attempt().number == event_.attempt,
                      "that step is not running"));
    return &attempt().steps.at(static_cast<std::size_t>(step - attempt().steps.data()));
  }

  RunState& state_;
  TaskIndex index_;
  TaskState& task_;
  const Event& event_;
};

}  // namespace

Result<> evolve_task(RunState& state, TaskIndex task, const Event& event) {
  return std::visit(Transition(state, task, event), event.body);
}

}  // namespace tgrun
