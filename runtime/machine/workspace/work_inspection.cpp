#include "runtime/machine/workspace/work_inspection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/path_pattern.hpp"
#include "runtime/machine/workspace/conflicts.hpp"

namespace tgrun {
namespace {

/// All at once, since each one that is found later costs another attempt.
class Faults {
 public:
  /// Only if there are any paths.
  void add(std::string_view cause, const std::vector<std::string>& paths, std::string_view way_out = {}) {
    if (paths.empty()) return;
    all_.push_back(fmt::format("{} {}{}{}", cause, list_paths(paths), way_out.empty() ? "" : ". ", way_out));
  }

  [[nodiscard]] std::string text() const { return fmt::to_string(fmt::join(all_, ". Also, ")); }

 private:
  std::vector<std::string> all_;
};

void add_git_mishaps(const Slot::Work& work, Faults& faults) {
  constexpr std::size_t id_digits = 12;
  faults.add(
      work.own.source.empty()
          ? "its sparse checkout or orphan branch left out files, which are put back:"
          : fmt::format("it left its starting commit behind and took files from {}, which would undo or "
                        "bring in the work of others, so they are put back:",
                        work.own.source.substr(0, id_digits)),
      work.own.displaced,
      fmt::format("Its own changes are kept. Work on the branch `{}` as it is, and check out or reset to no "
                  "other commit. If the task asks for a file of another commit, write it with `git show "
                  "COMMIT:FILE > FILE`",
                  slot_branch));
  faults.add("its changes to the other commit's version have to be made again in", work.own.dropped);
  faults.add(
      "it left changes in a stash or on another branch, where they do not count. They are in the files now:",
      work.parked.restored, "Keep them or undo them");
  faults.add("it left changes in a stash or on another branch, which have to be made again in",
             work.parked.left);
}

void add_strays(Strays strays, const std::string& prefix, const TaskSpec& task, Faults& faults) {
  const auto is_artifact = [&](const std::string& stray) {
    return std::ranges::any_of(task.options->artifacts, [&](const std::string& pattern) {
      return matches_path(prefix + pattern, stray) || (prefix + pattern).starts_with(stray + '/');
    });
  };
  std::erase_if(strays.products, is_artifact);
  std::erase_if(strays.huge, is_artifact);
  faults.add(
      "it left packages or build output that git does not ignore, which are not kept:", strays.products,
      "Add them to .gitignore, or remove them before the end. Only if the task asks to commit one, say so "
      "in .gitignore with a line `!/PATH`");
  faults.add(
      fmt::format("it left files of over {} MB, which are not kept:", max_file_megabytes), strays.huge,
      "Add them to .gitignore, or remove them before the end. A plan hands such a file on under `artifacts`");
}

}  // namespace

Result<Inspection> inspect_work(const Repository& repository, const ExecutorOrder& order,
                                const Slot::Work& work, const Protection& protection) {
  // Red tests may have come with conflicts of their own.
  const std::string tip = order.has_red_tests ? order.base + '^' : order.base;
  const bool had_conflicts = !order.conflicts.empty();
  std::string tree = work.own.tree;
  if (had_conflicts)
    tree = TGRUN_TRY(without_settled_side_files(repository, tip, order.dispatch.commit, tree));

  const auto changes = TGRUN_TRY(repository.changes(order.base, tree));
  const bool only_reads = order.dispatch.abilities().read_only() && !order.supplied;
  auto breaches = changes;
  std::erase_if(breaches, [&](const Repository::Change& change) {
    return !only_reads && !protection.covers(change.path);
  });
  tree = TGRUN_TRY(repository.without(tree, breaches));

  Faults faults;
  faults.add(only_reads ? "its role only reads, so its changes are put back:"
                        : "it changed protected paths, which are put back:",
             paths_of(breaches));
  faults.add(
      "it added a private key, or a secret from its environment or a file such as .env, which is now "
      "[redacted] in",
      work.contents.leaks,
      "No commit may hold one. Take that out, and have the code read the secret when it runs, from a "
      "variable or an ignored file. A test can generate its key");
  add_git_mishaps(work, faults);
  if (!order.supplied) {
    faults.add("it changed files that a git filter keeps, such as git-crypt, and no such filter runs here:",
               TGRUN_TRY(repository.filtered(changes)));
  }
  faults.add(
      "it left what cannot be committed, such as a nested repository, an edit in a submodule or an "
      "unreadable file:",
      work.contents.uncommittable);
  add_strays(work.contents.strays, repository.prefix(), order.dispatch.spec(), faults);
  if (had_conflicts) {
    const Unresolved unresolved = TGRUN_TRY(find_unresolved(repository, tip, tree));
    faults.add("it left conflict markers in", unresolved.marked);
    const auto& resolution = order.history.resolution;
    const std::string& start = resolution ? resolution->start : order.dispatch.commit;
    auto files = resolution ? resolution->files : order.conflicts;
    std::erase_if(files,
                  [&](const std::string& path) { return std::ranges::count(unresolved.marked, path) > 0; });
    const Remnants remnants = TGRUN_TRY(find_remnants(repository, start, tree, files));
    // Only a whole conflict tells the next attempt's inspection which lines are markers.
    auto botched = TGRUN_TRY(repository.changes(start, tree));
    std::erase_if(botched,
                  [&](const auto& change) { return std::ranges::count(remnants.certain, change.path) == 0; });
    tree = TGRUN_TRY(repository.without(tree, botched));
    faults.add("it left a conflict's `<<<<<<<`, `=======` or `>>>>>>>` in", remnants.certain,
               "The conflicts there are put back. Resolve them, and leave none of those lines");
    faults.add("it left what may be a conflict's `=======` in", remnants.doubtful,
               "Remove it, unless the line is the file's own, as under a heading");
    faults.add("it left a conflict undecided, with the other version in", unresolved.side_files,
               "Make the file or folder beside it right, and remove it");
  }
  if (const auto& resolution = order.history.resolution; resolution && changes.empty()) {
    faults.add(
        "none of its task's work is left after it resolved", resolution->files,
        fmt::format("Both sides are in the commit {}. Bring the task's back, unless the other tasks have "
                    "done all that it asks; then say so",
                    resolution->start));
  }
  return Inspection{tree, faults.text(), paths_of(changes)};
}

}  // namespace tgrun
