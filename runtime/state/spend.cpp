#include "runtime/state/spend.hpp"

namespace tgrun {

void Spend::add(const StepRecord& step) {
  if (step.worker.empty() || !step.ended) return;
  const auto& usage = step.result.usage;
  is_whole_ &= usage && usage->cost_usd;
  if (!usage) return;
  any_ = true;
  total_.input_tokens += usage->input_tokens;
  total_.cached_tokens += usage->cached_tokens;
  total_.output_tokens += usage->output_tokens;
  if (usage->cost_usd) total_.cost_usd = total_.cost_usd.value_or(0) + *usage->cost_usd;
}

void Spend::add(const Attempt& attempt) {
  for (const StepRecord& step : attempt.steps) add(step);
}

void Spend::add(const std::vector<Attempt>& attempts) {
  for (const Attempt& attempt : attempts) add(attempt);
}

}  // namespace tgrun
