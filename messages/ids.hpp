#pragma once

#include <chrono>
#include <cstdint>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

namespace tgrun {

/// A task's position in its plan. It changes when the plan is edited, so the log names tasks by id.
enum class TaskIndex : std::uint32_t {};

/// One start of one step. It grows through a run and is never used twice.
enum class DispatchId : std::uint64_t {};

using RunId = std::string;
using Duration = std::chrono::milliseconds;
using Timestamp = std::chrono::sys_time<Duration>;

/// A value for each task of a plan.
template <class T>
class PerTask : public std::vector<T> {
 public:
  using std::vector<T>::vector;

  decltype(auto) operator[](TaskIndex task) { return std::vector<T>::operator[](std::to_underlying(task)); }
  decltype(auto) operator[](TaskIndex task) const {
    return std::vector<T>::operator[](std::to_underlying(task));
  }

  [[nodiscard]] auto indices() const {
    return std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(this->size())) |
           std::views::transform([](std::uint32_t position) { return TaskIndex{position}; });
  }
};

}  // namespace tgrun
