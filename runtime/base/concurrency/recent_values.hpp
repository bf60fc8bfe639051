#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tgrun {

/// The few values that were last put in or asked for, by name. Any thread may use it.
template <class Value>
class RecentValues {
 public:
  [[nodiscard]] std::optional<Value> find(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto known = std::ranges::find(entries_, name, &Entry::first);
    if (known == entries_.end()) return std::nullopt;
    std::rotate(known, known + 1, entries_.end());
    return entries_.back().second;
  }

  void put(std::string name, Value value) {
    constexpr std::size_t max_kept = 16;
    const std::scoped_lock lock(mutex_);
    if (entries_.size() == max_kept) entries_.erase(entries_.begin());
    entries_.emplace_back(std::move(name), std::move(value));
  }

 private:
  using Entry = std::pair<std::string, Value>;

  std::mutex mutex_;
  std::vector<Entry> entries_;  ///< The latest is last.
};

}  // namespace tgrun
