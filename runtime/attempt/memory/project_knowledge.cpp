#include "runtime/attempt/memory/project_knowledge.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/attempt/memory/digest.hpp"
#include "runtime/attempt/memory/memory.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

std::shared_ptr<const ProjectKnowledge> ProjectKnowledge::of(const Store& store, const Plan& plan,
                                                             Warn warn) {
  auto knowledge = std::make_shared<ProjectKnowledge>();
  const bool has_prompt =
      std::ranges::any_of(plan.tasks, [](const TaskSpec& task) { return !task.prompt.empty(); });
  knowledge->skills_ =
      read_skills(skill_folders(plan.workdir), has_prompt ? warn : [](const std::string& /*warning*/) {});
  if (!plan.is_memory_off) knowledge->memory_file_ = Memory::file_of(store.home(), plan.workdir);
  knowledge->warn_ = std::move(warn);
  return knowledge;
}

void ProjectKnowledge::add_to(Briefing& briefing, const TaskSpec& task, const RunId& run) const {
  briefing.skills = choose_skills(skills_, fmt::format("{}\n{}\n{}", task.options->title, task.prompt,
                                                       fmt::join(task.options->context, "\n")));
  // Once is enough: a locked file would hold up every task.
  if (memory_file_.empty() || recall_has_failed_) return;
  if (auto recalled = recall(task, run)) {
    briefing.recalled = std::move(*recalled);
  } else if (!recall_has_failed_.exchange(true)) {
    warn_("the run goes on without its memory: " + recalled.error().message);
  }
}

Result<std::vector<Recollection>> ProjectKnowledge::recall(const TaskSpec& task, const RunId& run) const {
  constexpr std::size_t max_entries = 4;
  constexpr std::size_t max_episode_bytes = 600;
  std::size_t room = 6000;
  const auto related =
      TGRUN_TRY(TGRUN_TRY(Memory::open_to_read(memory_file_, run)).related_to(subject_of(task)));
  std::vector<Recollection> recalled;
  std::set<std::string> told;
  for (const MemoryKind kind : {MemoryKind::lesson, MemoryKind::fact, MemoryKind::episode}) {
    for (const MemoryEntry& entry : related) {
      const bool is_episode = kind == MemoryKind::episode;
      const std::string text = is_episode ? excerpt(entry.text, max_episode_bytes) : entry.text;
      // An episode says the least, and so only stands in where there is nothing else.
      if (entry.kind != kind || recalled.size() >= (is_episode ? 1 : max_entries) || text.size() > room ||
          !told.insert(text).second)
        continue;
      room -= text.size();
      recalled.push_back({entry.id, kind, text});
    }
  }
  return recalled;
}

void ProjectKnowledge::learn_from(const RunState& state) const {
  if (memory_file_.empty() || !state.work_has_started) return;
  const auto memory = Memory::open_to_write(memory_file_);
  const auto learned = memory
                           ? memory->learn(state.id, state.seq, std::bind_front(digest_of, std::cref(state)))
                           : std::unexpected(memory.error());
  if (!learned)
    warn_("this run is not remembered: " + learned.error().message +
          ". If the file is damaged, `tgrun memory forget all` starts it anew.");
}

}  // namespace tgrun
