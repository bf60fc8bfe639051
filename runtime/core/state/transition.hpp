#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "runtime/core/state/run_state.hpp"
#include "runtime/core/state/standing.hpp"

namespace tgrun {

/// What an event does to one task. Each call checks all that it must before it changes anything.
class Transition {
 public:
  Transition(RunState& state, TaskIndex index, const Event& event)
      : state_(state), index_(index), task_(state.tasks[index]), event_(event) {}

 protected:
  [[gnu::noinline]] static Result<> refuse(std::string_view why) { return cannot_go_on(std::string(why)); }

  static Result<> require(bool holds, std::string_view otherwise) {
    return holds ? Result<>() : refuse(otherwise);
  }

  [[nodiscard]] const TaskSpec& spec() const { return state_.spec(index_); }

  [[nodiscard]] TaskStatus status() const { return state_.graph.status(index_); }

  [[nodiscard]] Attempt& attempt() const { return task_.attempts.back(); }

  void note(Decision decision) { task_.decisions.edit().push_back(std::move(decision)); }

  Result<> wait(Wait what) {
    task_.wait = std::move(what);
    return become(TaskStatus::waiting);
  }

  Result<> become(TaskStatus next) {
    state_.graph.set_status(index_, next);
    return {};
  }

  [[nodiscard]] Result<> require_workable() const {
    TGRUN_TRY(require(state_.status == RunStatus::running, "no engine holds the run"));
    if (status() != TaskStatus::pending && !is_active(status())) {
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

  [[nodiscard]] Result<> require_contract(std::string_view contract) const {
    return require(task_.contract.is_written_as(contract), "the contract is not the plan's");
  }

  RunState& state_;
  TaskIndex index_;
  TaskState& task_;
  const Event& event_;
};

}  // namespace tgrun
