#include "runtime/assist/forge/remarks.hpp"

#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tgrun {

void Remarks::add(TaskIndex task, std::string words) {
  if (const std::string fan_out(state_->spec(task).fan_out()); !fan_out.empty()) {
    const auto [place, is_new] = places_.try_emplace({fan_out, words}, remarks_.size());
    if (!is_new) {
      auto& tasks = remarks_[place->second].tasks;
      if (tasks.back() != task) tasks.push_back(task);
      return;
    }
  }
  remarks_.push_back({{task}, std::move(words)});
}

std::string Remarks::names_of(const std::vector<TaskIndex>& tasks) const {
  constexpr std::size_t most = 3;
  if (tasks.size() == 1) return text_->code(state_->graph.id(tasks.front()));
  std::vector<std::string> items;
  for (const TaskIndex task : tasks | std::views::take(most)) {
    if (const auto& item = state_->spec(task).options->item) items.push_back(text_->code(item->text));
  }
  return fmt::format("Each of {} items of {} ({}{})", tasks.size(),
                     text_->code(state_->spec(tasks.front()).fan_out()), fmt::join(items, ", "),
                     tasks.size() > most ? fmt::format(" and {} more", tasks.size() - most) : "");
}

std::vector<std::string> Remarks::lines() const {
  std::vector<std::string> all;
  all.reserve(remarks_.size());
  for (const Remark& remark : remarks_)
    all.push_back(fmt::format("- {}{}\n", names_of(remark.tasks), remark.words));
  return all;
}

}  // namespace tgrun
