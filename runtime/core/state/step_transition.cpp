#include "runtime/core/state/step_transition.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/probes.hpp"
#include "runtime/core/state/step_effects.hpp"
#include "runtime/core/state/transition.hpp"

namespace tgrun {
namespace {

class StepTransition : Transition {
 public:
  using Transition::Transition;
  using enum TaskStatus;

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
    const bool makes_commit = step.role == Role::checkpoint || step.role == Role::merge ||
                              (step.role == Role::executor && !spec().is_fan_out());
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

  Result<> operator()(const auto& /*event*/) { return refuse("that event is no step's"); }

 private:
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

  /// With no `role`, in any.
  [[nodiscard]] Result<StepRecord*> running_step(std::optional<Role> role, DispatchId dispatch) const {
    const StepRecord* step = task_.running_step(dispatch);
    TGRUN_TRY(require(step != nullptr && (!role || step->role == role) && attempt().number == event_.attempt,
                      "that step is not running"));
    return &attempt().steps.at(static_cast<std::size_t>(step - attempt().steps.data()));
  }
};

}  // namespace

Result<> evolve_step(RunState& state, TaskIndex task, const Event& event) {
  return std::visit(StepTransition(state, task, event), event.body);
}

}  // namespace tgrun
