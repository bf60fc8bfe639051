#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <spdlog/logger.h>

#include "actors/engine/held_run.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/opening.hpp"
#include "runtime/machine/workspace/checkout_note.hpp"

// A run knows its repository by a path, and the repository knows the run by its refs. A copy has those too,
// so a run moves only if the repository at its path no longer has them.

namespace tgrun {
namespace {

/// A checkout, and the runs that its repository has refs of.
struct RunsHome {
  Path root;
  std::string worktree;
  std::set<RunId, std::less<>> runs;

  static Result<RunsHome> around(const Path& directory, const EngineCore& engine) {
    const TemporaryFile scratch(engine.store.home() / ("scratch-" + engine.services.new_run_id()));
    const Repository repository =
        TGRUN_TRY(Repository::open(*engine.services.launcher, directory, scratch.path()));
    RunsHome home{repository.root(), CheckoutNote::of(repository).worktree};
    const std::string refs = TGRUN_TRY(
        repository.user().run({"for-each-ref", "--format=%(refname:lstrip=2)", "refs/tgrun/*/tip"}));
    for (std::string_view ref : split(refs, '\n')) home.runs.emplace(take_until(ref, '/'));
    return home;
  }
};

/// A path outside the repository has moved with it if it is gone, and lies just so beside the new root.
std::string moved_path(const Path& path, const Path& old_root, const Path& new_root) {
  if (path.empty()) return {};
  const Path relative = path.lexically_relative(old_root);
  const Path moved = (new_root / relative / "").lexically_normal().parent_path();
  const bool is_inside = *relative.begin() != "..";
  return is_inside || (!path_exists(path) && path_exists(moved)) ? moved : path;
}

Result<> record_move(const RunEntry& entry, const Path& old_root, const Path& new_root,
                     const Services& services) {
  const Origin origin{moved_path(entry.origin.plan_file, old_root, new_root),
                      moved_path(entry.origin.directory, old_root, new_root),
                      moved_path(entry.origin.workdir, old_root, new_root)};
  if (!is_utf8(new_root.native()))
    return bad_input("the path " + new_root.native() + " is not UTF-8, so a run cannot record it");
  HeldRun held = TGRUN_TRY(hold_run(entry.folder, services));
  TGRUN_TRY(record_interruption(held.recorder));
  TGRUN_TRY(held.recorder.record(Event{RunMoved{origin}}));
  TGRUN_TRY(commit(held));
  return note_move(entry.folder, origin);
}

}  // namespace

Result<std::vector<RunId>> Engine::follow_move(const Path& directory, const RunId& named) {
  std::vector<RunId> moved;
  std::map<Path, Result<RunsHome>> homes;
  const auto home_of = [&](const Path& folder) -> const Result<RunsHome>& {
    if (!homes.contains(folder)) homes.emplace(folder, RunsHome::around(folder, *core_));
    return homes.at(folder);
  };
  for (const RunEntry& entry : core_->store.list()) {
    const RunId run = entry.folder.id();
    auto note =
        entry.origin.workdir == directory || entry.damage ? std::nullopt : CheckoutNote::read(entry.folder);
    if (!note) continue;
    const Result<RunsHome>& here = home_of(directory);
    if (!here) break;
    const Path old_root = note->root_above(entry.origin.workdir);
    if (!here->runs.contains(run) || here->root == old_root ||
        (here->worktree != note->worktree && run != named) || RunLock::is_held(entry.folder))
      continue;
    if (path_exists(old_root / ".git")) {
      // One that git cannot read just now is still there. A link to the new place is not.
      const Result<RunsHome>& there = home_of(old_root);
      if (!there || (there->root != here->root && there->runs.contains(run))) continue;
    }
    note->worktree = here->worktree;
    TGRUN_TRY(note->write(entry.folder));
    if (const auto recorded = record_move(entry, old_root, here->root, core_->services); recorded) {
      moved.push_back(run);
    } else {
      core_->options.logger->warn("run {} cannot follow its repository: {}", run, recorded.error().message);
    }
  }
  return moved;
}

}  // namespace tgrun
