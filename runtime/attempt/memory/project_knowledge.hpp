#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "runtime/attempt/memory/skills.hpp"
#include "runtime/attempt/prompts/prompts.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun {

/// What a project knows beyond its plan: its skills as they were when the engine started, and its memory. No
/// fault of either stops a run. Any thread may call it.
class ProjectKnowledge {
 public:
  using Warn = std::function<void(const std::string&)>;

  [[nodiscard]] static std::shared_ptr<const ProjectKnowledge> of(const Store& store, const Plan& plan,
                                                                  Warn warn);

  /// For the task's executor. A reviewer gets neither, so no account of the work reaches it this way.
  void add_to(Briefing& briefing, const TaskSpec& task, const RunId& run) const;
  void learn_from(const RunState& state) const;

  /// Empty if the memory is off.
  [[nodiscard]] const Path& memory_file() const { return memory_file_; }

 private:
  [[nodiscard]] Result<std::vector<Recollection>> recall(const TaskSpec& task, const RunId& run) const;

  std::vector<Skill> skills_;
  Path memory_file_;
  Warn warn_;
  mutable std::atomic<bool> recall_has_failed_ = false;
};

}  // namespace tgrun
