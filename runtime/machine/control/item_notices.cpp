#include "runtime/machine/control/item_notices.hpp"

namespace tgrun {

void ItemNotices::learn(const Plan& plan) {
  for (const TaskSpec& task : plan.tasks) {
    fan_out_by_task_.emplace(task.id, task.fan_out());
    if (task.is_fan_out()) told_.try_emplace(task.id);
  }
}

std::string ItemNotices::fan_out_of(std::string_view task) const {
  if (const auto known = fan_out_by_task_.find(task); known != fan_out_by_task_.end()) return known->second;
  // It was listed since, and so its id starts with its fan-out's.
  while (task.contains('.')) {
    task = task.substr(0, task.rfind('.'));
    if (told_.contains(task)) return std::string(task);
  }
  return {};
}

void ItemNotices::note(const Event& event) {
  if (const auto* added = event.as<TasksAdded>()) learn(*added->addition);
  const bool is_decision = event.as<AttemptApproved>() != nullptr || event.as<AttemptRejected>() != nullptr ||
                           event.as<CallDecided>() != nullptr || event.as<QuestionAnswered>() != nullptr ||
                           event.as<TaskReopened>() != nullptr || event.as<TaskSkipped>() != nullptr ||
                           event.as<TaskCancelled>() != nullptr || event.as<TaskDropped>() != nullptr;
  if (!is_decision) return;
  if (const auto told = told_.find(fan_out_of(event.task)); told != told_.end()) told->second.clear();
}

bool ItemNotices::is_first(const Event& event) {
  const auto told = told_.find(fan_out_of(event.task));
  return told == told_.end() || told->second.insert(event.type()).second;
}

}  // namespace tgrun
