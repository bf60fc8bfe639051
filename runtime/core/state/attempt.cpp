#include "runtime/core/state/attempt.hpp"

#include <fmt/format.h>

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
  if (!expects_red) return result->succeeded();
  // Tests that are written first have to run, and fail. Before any work there may be none yet.
  const bool has_no_failed_test =
      role == Role::gate && result->tests && !result->tests->has_failure() && !result->tests->is_cut_off;
  return !result->succeeded() && !result->exit.timed_out && !has_no_failed_test;
}

bool Attempt::keeps_work() const {
  if (!follows_one_left_behind) return false;
  const StepRecord* start = last(Role::checkpoint);
  return start == nullptr || start->result->conflicts.empty();
}

bool Attempt::has_begun_work() const {
  return std::ranges::count(steps, Role::executor, &StepRecord::role) > 0;
}

std::size_t Attempt::first_that_counts(Role role) const {
  if (traits_of(role).stage == RoleTraits::Stage::proof) return proof_from;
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

std::vector<const StepRecord*> Attempt::reviews() const {
  std::map<std::uint16_t, const StepRecord*> by_seat;
  for (const StepRecord* step : gate(Role::reviewer)) {
    if (!step->weighs_doubt) by_seat[step->seat] = step;
  }
  const auto last_ones = std::views::values(by_seat);
  return {last_ones.begin(), last_ones.end()};
}

const StepRecord* Attempt::deciding_review() const {
  const auto all = reviews();
  const auto objection = std::ranges::find_if_not(all, &StepRecord::went_well);
  return objection == all.end() ? last(Role::reviewer) : *objection;
}

const StepRecord* Attempt::last_word() const {
  if (!details->culprits.empty()) return &details->culprits.front();
  return steps.empty() ? nullptr : &steps.back();
}

const Survey* Attempt::survey() const {
  const StepRecord* step = last(Role::survey);
  return step != nullptr && step->result->survey ? &*step->result->survey : nullptr;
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
  if (step == nullptr) return {};
  return has_red_tests() ? step->result->base : step->commit;
}

bool Attempt::has_red_tests() const {
  const StepRecord* step = last(Role::checkpoint);
  return step != nullptr && !step->result->base.empty();
}

std::string Attempt::work() const {
  const StepRecord* step = last(Role::executor);
  return step == nullptr ? std::string() : step->result->commit;
}

bool Attempt::has_gated_candidate() const {
  return last(Role::merge)->result->tree == last(Role::executor)->result->tree;
}

bool Attempt::has_lost_conflict() const {
  const auto& culprits = details->culprits;
  return !culprits.empty() && culprits.front().role == Role::merge &&
         !culprits.front().result->conflicts.empty();
}

void Attempt::forget_landing() {
  landing_from = steps.size();
  if (!details->red_at_landing) return;
  details.edit().red_at_landing.reset();
  details.edit().is_red_on_own_work = false;
}

bool is_verifiable(const Plan& plan, const TaskSpec& task) {
  return task.require_review || !plan.gate_of(task).empty();
}

}  // namespace tgrun
