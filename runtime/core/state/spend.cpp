#include "runtime/core/state/spend.hpp"

#include <fmt/format.h>

#include "runtime/base/text/dollars.hpp"

namespace tgrun {
namespace {

void add_to(std::optional<Usage>& total, const std::optional<Usage>& usage) {
  if (!usage) return;
  if (!total) total.emplace();
  total->input_tokens += usage->input_tokens;
  total->cached_tokens += usage->cached_tokens;
  total->output_tokens += usage->output_tokens;
  if (usage->cost_usd) total->cost_usd = total->cost_usd.value_or(0) + *usage->cost_usd;
}

}  // namespace

void Spend::Share::add(const std::optional<Usage>& usage) {
  is_whole &= usage && usage->cost_usd && !usage->is_partial;
  add_to(total, usage);
  if (usage && usage->is_notional) notional_usd += usage->cost_usd.value_or(0);
}

void Spend::add(const StepRecord& step) {
  const auto& usage = step.result->usage;
  if (step.worker.empty() || (!step.ended && !usage)) return;
  (step.role == Role::reviewer ? reviewers_ : executors_).add(usage);
}

void Spend::add(const Attempt& attempt) {
  for (const StepRecord& step : attempt.steps) add(step);
}

void Spend::add(const std::vector<Attempt>& attempts) {
  for (const Attempt& attempt : attempts) add(attempt);
}

Spend Spend::of(Role role) const {
  Spend share = *this;
  (role == Role::reviewer ? share.executors_ : share.reviewers_) = share.planners_ = {};
  return share;
}

Spend Spend::of_planning() const {
  Spend share;
  share.planners_ = planners_;
  return share;
}

std::optional<double> Spend::cost_usd() const {
  return executors_.is_whole && reviewers_.is_whole && planners_.is_whole
             ? reported().value_or(Usage()).cost_usd
             : std::nullopt;
}

std::optional<Usage> Spend::reported() const {
  auto total = executors_.total;
  add_to(total, reviewers_.total);
  add_to(total, planners_.total);
  return total;
}

std::string describe_cost(const Spend& spend) {
  const auto usage = spend.reported();
  if (!usage) return {};
  std::string cost = "cost unknown";
  if (usage->cost_usd && (spend.cost_usd() || *usage->cost_usd > 0)) {
    cost = (spend.cost_usd() ? "" : "at least ") + format_dollars(*usage->cost_usd);
  }
  if (const double notional = spend.notional_usd(); notional > 0) {
    cost += format_dollars(notional) == format_dollars(*usage->cost_usd)
                ? " (notional)"
                : fmt::format(" ({} of it notional)", format_dollars(notional));
  }
  return cost;
}

std::string describe_spend(const Spend& spend) {
  const auto usage = spend.reported();
  if (!usage) return {};
  return fmt::format("{}, {} tokens", describe_cost(spend),
                     usage->input_tokens + usage->cached_tokens + usage->output_tokens);
}

}  // namespace tgrun
