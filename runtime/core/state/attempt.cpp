#include "runtime/core/state/attempt.hpp"

#include <fmt/core.h>

namespace tgrun {

std::string StepRecord::id() const {
  const std::string_view otherwise = role == Role::executor ? "run" : name_of(role);
  return fmt::format("{}-{}", worker.empty() ? otherwise : worker, std::to_underlying(dispatch));
}

void StepRecord::end(Timestamp when, std::uint64_t seq, StepResult outcome) {
  ended = when;
  ended_seq = seq;
  if (!outcome.usage) outcome.usage = result->usage;
  result = std::move(outcome);
}

bool StepRecord::went_well() const {
  if (!finished()) return false;
  if (role == Role::reviewer) return result->verdict && result->verdict->outcome == Outcome::pass;
  return role == Role::red_check ? !result->succeeded() && !result->exit.timed_out : result->succeeded();
}

bool Attempt::has_begun_work() const {
  return std::ranges::count(steps, Role::executor, &StepRecord::role) > 0;
}

std::size_t Attempt::first_that_counts(Role role) const {
  if (role == Role::gate || role == Role::reviewer) return proof_from;
  return role == Role::merge || role == Role::landing_gate ? landing_from : 0;
}

const StepRecord* Attempt::last(Role role) const {
  for (std::size_t end = steps.size(); end > first_that_counts(role); --end) {
    if (const StepRecord& step = steps[end - 1]; step.role == role && step.finished()) return &step;
  }
  return nullptr;
}

std::vector<const StepRecord*> Attempt::gate(Role role) const {
  std::vector<const StepRecord*> checks;
  for (const StepRecord& step : steps | std::views::drop(first_that_counts(role))) {
    if (step.role == role && step.finished()) checks.push_back(&step);
  }
  return checks;
}

std::string_view Attempt::question() const {
  const StepRecord* step = last(Role::executor);
  return step == nullptr ? std::string_view() : step->result->question;
}

std::string Attempt::checkpoint() const {
  const StepRecord* step = last(Role::checkpoint);
  return step != nullptr && step->result->succeeded() ? step->result->output : std::string();
}

std::string Attempt::base() const {
  const StepRecord* step = last(Role::checkpoint);
  return step == nullptr ? std::string() : step->commit;
}

std::string Attempt::work() const {
  const StepRecord* step = last(Role::executor);
  return step == nullptr ? std::string() : step->result->commit;
}

std::string Attempt::landed() const {
  const StepRecord* step = last(Role::land);
  return step == nullptr ? std::string() : step->commit;
}

bool is_verifiable(const Plan& plan, const TaskSpec& task) {
  return task.require_review || !plan.gate_of(task).empty();
}

}  // namespace tgrun
