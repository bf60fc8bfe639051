#include "runtime/core/state/subject.hpp"

#include <utility>

#include <fmt/format.h>

namespace tgrun {

std::string subject_of(const RunState& state, TaskIndex task) {
  const TaskState& progress = state.tasks[task];
  if (const CallHeld* call = progress.open_call())
    return fmt::format("call {}.{}", std::to_underlying(call->dispatch), call->call);
  const StepRecord* executor =
      progress.attempts.empty() ? nullptr : progress.attempts.back().last(Role::executor);
  return fmt::format("attempt {}.{} {}", progress.attempts.size(),
                     executor == nullptr ? 0 : executor->ended_seq, progress.contract.text());
}

Result<> check_subject(const RunState& state, TaskIndex task, std::string_view subject) {
  if (subject.empty() || subject == subject_of(state, task)) return {};
  return bad_input(fmt::format(
      "task \"{}\" has moved on since you saw it. Look at it again, and then decide.", state.graph.id(task)));
}

}  // namespace tgrun
