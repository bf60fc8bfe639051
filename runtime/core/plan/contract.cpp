#include "runtime/core/plan/contract.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <xxhash.h>

#include "runtime/core/plan/keys.hpp"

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

  void add(std::string_view field, bool is_set) { add(field, std::string_view(is_set ? "yes" : "")); }

  /// As a set.
  void add(std::string_view field, std::vector<std::string> items) {
    std::ranges::sort(items);
    items.erase(std::ranges::unique(items).begin(), items.end());
    for (const std::string& item : items) add(field, item);
  }

  void add(std::string_view field, const std::vector<Variable>& variables) {
    for (const auto& [name, value] : variables) add(field, fmt::format("{}={}", name, value));
  }

  void add(std::string_view field, const std::vector<ServiceSpec>& services) {
    for (const ServiceSpec& service : services)
      add(field, fmt::format("{1}{0}{2}{0}{3}", '\0', service.name, service.run, service.ready));
  }

  void add(std::string_view field, const std::optional<ForEach>& for_each) {
    if (!for_each) return;
    add(field, fmt::format("of {}", for_each->source));
    add(field, for_each->items);
  }
  void add(std::string_view field, const std::optional<Item>& item) {
    if (item) add(field, item->text);
  }
  void add(std::string_view /*field*/, const std::vector<Check>& checks) {
    for (const Check& check : checks) {
      keys::for_each_by<Check, keys::hash_position>([&](const auto& row) {
        this->add(row.name == "expect" && check.run.empty() ? "prose" : row.hashed.label, row.in(check));
      });
    }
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
  Digest checks;
  keys::for_each_by<TaskSpec, keys::hash_position>([&](const auto& row) {
    Digest& digest = row.hashed.is_check ? checks : work;
    if constexpr (std::same_as<decltype(row.hashed.with_plan), keys::None>) {
      digest.add(row.hashed.label, row.in(task, *task.options));
    } else {
      digest.add(row.hashed.label, (plan.*row.hashed.with_plan)(task));
    }
  });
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
