#include <fmt/format.h>

#include "actors/engine/engine_core.hpp"
#include "runtime/attempt/memory/memory.hpp"
#include "runtime/attempt/memory/skill_candidate.hpp"
#include "runtime/machine/loader/guard_reader.hpp"

namespace tgrun {
namespace {

Path project_around(const Path& directory) {
  std::error_code error;
  const Path folder = weakly_canonical(absolute(directory, error), error);
  return repository_around(folder).value_or(folder);
}

Path memory_file(const EngineCore& engine, const Path& directory) {
  return Memory::file_of(engine.store.home(), project_around(directory));
}

}  // namespace

Result<Path> Engine::accept_lesson(const Path& directory, std::int64_t lesson) {
  const Memory memory = TGRUN_TRY(Memory::open_to_write(memory_file(*core_, directory)));
  for (const auto& lessons : TGRUN_TRY(memory.skill_candidates())) {
    if (std::ranges::count(lessons, lesson, &MemoryEntry::id) == 0) continue;
    Path file = TGRUN_TRY(write_skill(lessons, project_around(directory) / ".tgrun/skills"));
    TGRUN_TRY(memory.mark_accepted(lessons.front().family));
    return file;
  }
  const auto entries = TGRUN_TRY(memory.entries());
  const auto entry = std::ranges::find(entries, lesson, &MemoryEntry::id);
  return bad_input(fmt::format("{} {} is no skill candidate; `tgrun memory` lists those",
                               name_of(entry == entries.end() ? MemoryKind::lesson : entry->kind), lesson));
}

Result<> Engine::forget(const Path& directory, const std::vector<std::int64_t>& entries) {
  return TGRUN_TRY(Memory::open_to_write(memory_file(*core_, directory))).forget(entries);
}

Result<> Engine::forget_all(const Path& directory) {
  return remove_tree(memory_file(*core_, directory).parent_path());
}

}  // namespace tgrun
