#include "runtime/attempt/workers/transcript.hpp"

#include <ranges>

#include "runtime/attempt/prompts/verdict.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

void Transcript::close_call(const std::string& id) {
  if (!calls_.contains(id) || !closed_.insert(id).second) return;
  const ModelCall& closed = calls_.at(id);
  const std::string name = headline(closed.model.empty() ? model : closed.model, 100);
  Usage usage = usage_of({closed});
  add_surcharge(usage, closed);
  activity_.push_back({Activity::Kind::model, name, {}, usage});
}

void Transcript::close_all_calls() {
  for (const auto& [id, open] : calls_) close_call(id);
}

void Transcript::add_call(const std::string& id, ModelCall call) {
  update_call(id, std::move(call));
  close_call(id);
}

void Transcript::drop_report() {
  const auto said = parse_verdict(std::exchange(report, {}));
  if (said && said->outcome == Outcome::fail) verdict = said;
}

bool Transcript::has_said_fail() const {
  const auto is_fail = [](const std::optional<Verdict>& said) {
    return said && said->outcome == Outcome::fail;
  };
  return is_fail(verdict) || is_fail(parse_verdict(report));
}

void Transcript::add(Activity::Kind kind, std::string_view name, std::string_view text) {
  constexpr std::size_t max_text_bytes = 4000;
  activity_.push_back({kind, headline(name, 100), excerpt(text, max_text_bytes)});
}

std::optional<Usage> Transcript::usage() const {
  std::vector<ModelCall> counted = totals_;
  if (totals_.empty()) std::ranges::copy(std::views::values(calls_), std::back_inserter(counted));
  // Silence means that nothing was spent only if nothing could be.
  const bool was_turned_away = fault && fault->kind != Fault::Kind::mishap;
  if (counted.empty() && !was_turned_away && worker_->price != Price()) return std::nullopt;
  Usage usage = usage_of(counted);
  if (std::ranges::none_of(totals_, [](const ModelCall& total) { return total.cost_usd.has_value(); })) {
    for (const ModelCall& one : std::views::values(calls_)) add_surcharge(usage, one);
  }
  return usage;
}

void Transcript::add_surcharge(Usage& usage, const ModelCall& call) const {
  if (usage.cost_usd && !call.cost_usd)
    *usage.cost_usd += surcharge_for(call, *worker_, call.model.empty() ? model : call.model, prices_);
}

Usage Transcript::usage_of(const std::vector<ModelCall>& calls) const {
  Usage usage{.is_notional = worker_->is_subscription};
  if (calls.empty()) usage.cost_usd = 0;
  for (const ModelCall& one : calls) {
    const std::uint64_t input = one.input_tokens + one.cache_write_tokens;
    usage.input_tokens += input;
    usage.cached_tokens += one.cached_tokens;
    usage.output_tokens += one.output_tokens;
    auto price = price_of(*worker_, one.model.empty() ? model : one.model, prices_);
    if (one.is_counted && input + one.cached_tokens + one.output_tokens == 0) price.emplace();
    auto cost = one.cost_usd;
    if (!cost && price && (one.is_counted || price == Price())) cost = cost_at(*price, one);
    if (cost) usage.cost_usd = usage.cost_usd.value_or(0) + *cost;
    usage.is_partial |= !cost;
  }
  return usage;
}

}  // namespace tgrun
