#include "runtime/state/attempt.hpp"

#include <fmt/core.h>

namespace tgrun {

std::string StepRecord::id() const {
  const std::string_view otherwise = role == Role::executor ? "run" : name_of(role);
  return fmt::format("{}-{}", worker.empty() ? otherwise : worker, std::to_underlying(dispatch));
}

const StepRecord* Attempt::running() const {
  return steps.empty() || steps.back().ended ? nullptr : &steps.back();
}

const StepRecord* Attempt::last(Role role) const {
  const std::size_t first = role == Role::gate || role == Role::reviewer ? proof_from : 0;
  for (std::size_t end = steps.size(); end > first; --end) {
    if (const StepRecord& step = steps[end - 1]; step.role == role && step.finished()) return &step;
  }
  return nullptr;
}

std::vector<const StepRecord*> Attempt::gate() const {
  std::vector<const StepRecord*> checks;
  for (const StepRecord& step : steps | std::views::drop(proof_from)) {
    if (step.role == Role::gate && step.finished()) checks.push_back(&step);
  }
  return checks;
}

std::string Attempt::checkpoint() const {
  const StepRecord* step = last(Role::checkpoint);
  return step != nullptr && step->result.succeeded() ? step->result.output : std::string();
}

Standing standing_of(const Attempt& attempt, const Plan& plan, const TaskSpec& task) {
  const StepRecord* executor = attempt.last(Role::executor);
  if (executor == nullptr) {
    // A reviewed command gets a checkpoint too: its reviewer is shown the changes since.
    const bool wants_checkpoint = !task.prompt.empty() || task.require_review;
    const bool has_run = !attempt.steps.empty() && attempt.steps.back().role == Role::executor;
    const bool lacks_one = !has_run && attempt.last(Role::checkpoint) == nullptr;
    return {.needs = wants_checkpoint && lacks_one ? Role::checkpoint : Role::executor};
  }
  if (!executor->result.succeeded()) return {.refuted_by = executor};

  const auto checks = attempt.gate();
  if (!checks.empty() && !checks.back()->result.succeeded()) return {.refuted_by = checks.back()};
  if (checks.size() < plan.gate_of(task).size()) return {.needs = Role::gate};
  if (!task.require_review) return {};

  const StepRecord* review = attempt.last(Role::reviewer);
  if (review == nullptr || !review->result.verdict) return {.needs = Role::reviewer};
  return {.refuted_by = review->result.verdict->outcome == Outcome::pass ? nullptr : review};
}

bool is_verifiable(const Plan& plan, const TaskSpec& task) {
  return task.require_review || !plan.gate_of(task).empty();
}

}  // namespace tgrun
