#include "runtime/core/plan/contract.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <xxhash.h>

// Logs hold these hashes, so what goes into them is part of the log's format. A field adds nothing while it
// is empty, which lets a later version add fields without changing the contracts of stored runs.

namespace tgrun {
namespace {

class Digest {
 public:
  void add(std::string_view field, std::string_view text) {
    if (text.empty()) return;
    bytes_.append(field).append(" ").append(std::to_string(text.size())).append(" ").append(text);
  }

  void add_set(std::string_view field, std::vector<std::string> items) {
    std::ranges::sort(items);
    items.erase(std::ranges::unique(items).begin(), items.end());
    for (const std::string& item : items) add(field, item);
  }

  [[nodiscard]] std::uint64_t hash() const { return XXH3_64bits(bytes_.data(), bytes_.size()); }

 private:
  std::string bytes_;
};

/// Without an allocation, since a replay compares it for most events.
std::array<char, 32> digits_of(const Contract& contract) {
  std::array<char, 32> digits{};
  for (std::size_t i = 0; i < 16; ++i) {
    digits[15 - i] = "0123456789abcdef"[(contract.work >> (4 * i)) & 0xFU];
    digits[31 - i] = "0123456789abcdef"[(contract.checks >> (4 * i)) & 0xFU];
  }
  return digits;
}

}  // namespace

Contract Contract::of(const Plan& plan, const TaskSpec& task) {
  Digest work;
  work.add("prompt", task.prompt);
  work.add("run", task.run);
  work.add_set("dep", task.deps);
  work.add_set("artifact", task.options->artifacts);
  work.add("agent", task.options->agent);
  work.add_set("tool", task.options->tools);
  work.add_set("context", plan.context_of(task));
  for (const auto& [name, value] : plan.env_of(task)) work.add("env", fmt::format("{}={}", name, value));

  Digest checks;
  for (const Check& check : plan.checks_of(task)) {
    checks.add("check", check.run);
    checks.add(check.run.empty() ? "prose" : "expect", check.expect);
    checks.add("must_fail_first", check.must_fail_first ? "yes" : "");
    checks.add("holdout", check.holdout);
    checks.add("callback", check.is_callback ? "yes" : "");
  }
  checks.add("review", task.require_review ? "yes" : "");
  checks.add("approve", task.approve ? "yes" : "");
  return {work.hash(), checks.hash()};
}

std::string Contract::text() const {
  const auto digits = digits_of(*this);
  return {digits.begin(), digits.end()};
}

bool Contract::is_written_as(std::string_view text) const {
  const auto digits = digits_of(*this);
  return std::string_view(digits.data(), digits.size()) == text;
}

}  // namespace tgrun
