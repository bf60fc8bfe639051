#include "runtime/core/state/conflict.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/core/state/history.hpp"

namespace tgrun {
namespace {

struct LockFile {
  std::string_view name;
  std::string_view command;  ///< That brings it up to date with its manifest, and upgrades nothing else.
};

constexpr auto lock_files =
    std::to_array<LockFile>({{"package-lock.json", "npm install --package-lock-only"},
                             {"npm-shrinkwrap.json", "npm install --package-lock-only"},
                             {"pnpm-lock.yaml", "pnpm install --lockfile-only"},
                             {"yarn.lock", "yarn install"},
                             {"bun.lock", "bun install"},
                             {"deno.lock", "deno install"},
                             {"Cargo.lock", "cargo update --workspace"},
                             {"go.sum", "go mod tidy"},
                             {"uv.lock", "uv lock"},
                             {"poetry.lock", "poetry lock"},
                             {"pdm.lock", "pdm lock --update-reuse"},
                             {"Pipfile.lock", "pipenv lock"},
                             {"Gemfile.lock", "bundle lock"},
                             {"composer.lock", "composer update --minimal-changes"},
                             {"mix.lock", "mix deps.get"},
                             {"pubspec.lock", "dart pub get"},
                             {"packages.lock.json", "dotnet restore"},
                             {"flake.lock", "nix flake lock"}});

const std::vector<std::string>& files_changed_by(const TaskState& task) {
  static const std::vector<std::string> none;
  for (const Attempt& attempt : std::views::reverse(task.attempts)) {
    if (const StepRecord* executor = attempt.last(Role::executor)) return executor->result->changed;
  }
  return none;
}

/// A list that was cut may have had any file.
bool overlap(const std::vector<std::string>& some, const std::vector<std::string>& others) {
  if (some.empty() || others.empty()) return false;
  return std::max(some.size(), others.size()) >= max_listed_paths ||
         std::ranges::find_first_of(some, others) != some.end();
}

const StepRecord* start_with_conflicts(const TaskState& task) {
  const Attempt* open = task.open_attempt();
  const StepRecord* start = open == nullptr ? nullptr : open->last(Role::checkpoint);
  return start == nullptr || start->result->conflicts.empty() ? nullptr : start;
}

Resolution resolution_from(const StepRecord& start, const TaskState& task) {
  Resolution resolution{start.result->commit, start.result->conflicts};
  if (!task.is_moving()) return resolution;
  for (const Attempt& attempt : task.attempts) {
    if (!attempt.details->moved_work.empty()) resolution.former_base = attempt.details->moved_work + '^';
  }
  return resolution;
}

/// For an attempt that goes on from a resolution which has not passed.
std::string describe_earlier_conflicts(const RunState& state, TaskIndex task) {
  const auto resolution = state.spec(task).prompt.empty() ? std::nullopt : unsurveyed_resolution(state, task);
  if (!resolution) return {};
  return fmt::format(
      "An earlier attempt began to resolve conflicts in {}, between this task's work and {}. The result has "
      "to keep what both sides "
      "meant, and to lose nothing of the branch's. The commit {} has the conflicts as they stood, with the "
      "branch's lines first.\n",
      fmt::join(resolution->files, ", "),
      resolution->former_base.empty() ? "what other tasks had landed"
                                      : "the run's branch after a rebase or a drop",
      resolution->start);
}

std::string advise_on_lock_files(const StepRecord& start) {
  std::string text;
  for (const std::string_view path : start.result->conflicts) {
    const auto* lock = std::ranges::find(lock_files, path.substr(path.rfind('/') + 1), &LockFile::name);
    if (lock == lock_files.end()) continue;
    text += fmt::format(
        "{} is a lock file, so regenerate it and do not edit it: resolve its manifest first, take the "
        "branch's "
        "version with `git show {:.12}:{} > {}` at the repository's root, and run `{}` in its folder.\n",
        path, start.commit, path, path, lock->command);
  }
  return text;
}

}  // namespace

bool is_resolving(const RunState& state, TaskIndex task) {
  for (const Attempt& attempt : std::views::reverse(state.tasks[task].attempts)) {
    if (attempt.status == Attempt::Status::discarded || !attempt.landed().empty()) break;
    if (attempt.has_lost_conflict()) return true;
  }
  return false;
}

bool share_a_file(const RunState& state, TaskIndex one, TaskIndex other) {
  return overlap(files_changed_by(state.tasks[one]), files_changed_by(state.tasks[other]));
}

std::optional<Resolution> resolution_of(const RunState& state, TaskIndex task) {
  constexpr std::size_t max_rivals = 8;
  const StepRecord* start = start_with_conflicts(state.tasks[task]);
  const Attempt* last = attempt_to_build_on(state.tasks[task]);
  if (start == nullptr || last == nullptr || !last->has_lost_conflict() || state.spec(task).prompt.empty() ||
      state.tasks[task].attempts.back().is_supplied)
    return std::nullopt;

  Resolution resolution = resolution_from(*start, state.tasks[task]);
  const auto meanwhile = std::span(state.branch.landings).first(state.branch.version_of(start->commit));
  for (const Landing& landing : meanwhile | std::views::drop(last->landings_before) | std::views::reverse) {
    if (resolution.rivals.size() == max_rivals) break;
    const auto other = state.graph.find(landing.task);
    if (other && other != task && overlap(files_changed_by(state.tasks[*other]), resolution.files))
      resolution.rivals.push_back(*other);
  }
  return resolution;
}

std::optional<Resolution> unsurveyed_resolution(const RunState& state, TaskIndex task) {
  for (const Attempt& attempt : std::views::reverse(state.tasks[task].attempts)) {
    const bool has_passed = attempt.status != Attempt::Status::open &&
                            (!attempt.reviews().empty() || attempt.last(Role::merge) != nullptr);
    if (has_passed || attempt.status == Attempt::Status::discarded) break;
    if (const StepRecord* start = attempt.last(Role::checkpoint);
        start != nullptr && !start->result->conflicts.empty())
      return resolution_from(*start, state.tasks[task]);
  }
  return std::nullopt;
}

std::string describe_conflicts(const RunState& state, TaskIndex task) {
  const StepRecord* start = start_with_conflicts(state.tasks[task]);
  if (start == nullptr) return describe_earlier_conflicts(state, task);
  const bool is_command = state.spec(task).prompt.empty();
  std::string text = fmt::format("The work is carried onto the run's branch as it is now. {}: {}\n",
                                 is_command ? "These files conflicted, and are as the branch has them"
                                            : "Resolve the conflicts in these files",
                                 fmt::join(start->result->conflicts, ", "));
  if (is_command) return text;
  text += fmt::format(
      "A text file has conflict markers, with the branch's lines first. If both sides renamed a file, keep "
      "one of the names. A file that is binary or in LFS, was deleted by one side or meets a folder has no "
      "markers. "
      "NAME is then one side's version, and the other lies beside it as NAME~COMMIT, which is empty if that "
      "commit has no such file. Two empty ones mean that NAME is new, in a folder that the other side has "
      "renamed: keep it, and see that it and the paths that lead to it fit its new place. Make NAME right, "
      "and remove what lies beside it. The branch's version is in the commit {}.",
      start->commit);
  if (const Attempt* last = attempt_to_build_on(state.tasks[task]))
    text += fmt::format(" Your own version is in the commit {}.", last->work_to_land());
  return text + '\n' + advise_on_lock_files(*start);
}

}  // namespace tgrun
