#include "runtime/machine/workspace/conflicts.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/lfs.hpp"
#include "runtime/machine/workspace/object_id.hpp"

namespace tgrun {
namespace {

/// The file that a side file belongs to; empty for any other path.
std::string_view subject_of(std::string_view path) {
  const std::size_t tilde = path.rfind('~');
  const std::string_view id = path.substr(tilde + 1);
  const bool names_commit = (id.size() == 40 || id.size() == 64) && trim(id, "0123456789abcdef").empty();
  return tilde != std::string_view::npos && names_commit ? path.substr(0, tilde) : "";
}

PathSet with_subjects(const std::vector<std::string>& conflicts) {
  PathSet paths(conflicts.begin(), conflicts.end());
  for (const std::string& path : conflicts) paths.emplace(subject_of(path));
  return paths;
}

Result<PathSet> newly_marked(const Repository& repository, const std::string& base, const std::string& tree) {
  // Also one that is indented, in a comment or short of a sign.
  const std::string marker = "(<{4,}|>{4,})[^ ]* [0-9a-f]{40}";
  const Git& git = repository.engine();
  // These files have gained or lost a marker.
  const std::string changed =
      TGRUN_TRY(git.run({"diff-tree", "-r", "-z", "--name-only", "-G" + marker, base, tree}));
  PathSet marked;
  if (changed.empty()) return marked;
  const auto names = split(changed, '\0');
  const PathSet candidates(names.begin(), names.end());
  const std::string holding = TGRUN_TRY(git.ask({"grep", "-l", "-z", "-E", marker, tree})).text;
  for (std::string_view path : split(holding, '\0')) {
    if (consume(path, tree + ':') && candidates.contains(path)) marked.emplace(path);
  }
  return marked;
}

Result<std::vector<Repository::Change>> added_side_files(const Repository& repository,
                                                         const std::string& base, const std::string& tree) {
  auto changes = TGRUN_TRY(repository.changes(base, tree));
  std::erase_if(changes,
                [](const auto& change) { return !change.adds() || subject_of(change.path).empty(); });
  return changes;
}

/// The text as one side of its conflicts has it.
std::string side_of(std::string_view text, bool is_ours) {
  std::string side;
  bool takes = true;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("<<<<<<<") || line.starts_with("=======")) {
      takes = line.starts_with('<') == is_ours;
    } else if (line.starts_with(">>>>>>>")) {
      takes = true;
    } else if (takes) {
      side.append(line).push_back('\n');
    }
  }
  return side;
}

/// git merges the pointers of an LFS file as text, and so leaves one that leads to neither content. This
/// gives our pointer for the file, and theirs for a side file.
Result<std::vector<Repository::Change>> part_lfs_pointers(const Repository& repository,
                                                          const std::string& tree, const PathSet& marked,
                                                          const std::string& theirs) {
  const Git& git = repository.engine();
  const auto listing = TGRUN_TRY(repository.listing_of(tree));
  std::vector<Repository::Change> parted;
  for (const std::string& path : marked) {
    const TreeListing::Entry* file = listing->find(path);
    const std::string text = TGRUN_TRY(git.run({"cat-file", "blob", std::string(file->id)}));
    if (!text.starts_with(fmt::format("{}<<<<<<<", lfs_pointer_start))) continue;
    for (const bool is_ours : {true, false}) {
      parted.push_back(
          {.old_mode = std::string(file->mode),
           .old_id = TGRUN_TRY(git.line({"hash-object", "-w", "--stdin"}, side_of(text, is_ours))),
           .path = is_ours ? path : fmt::format("{}~{}", path, theirs)});
    }
  }
  return parted;
}

}  // namespace

Result<std::string> tree_to_resolve(const Repository& repository, const Repository::Merge& merged,
                                    const std::string& ours, const std::string& theirs) {
  if (merged.conflicts.empty()) return merged.tree;
  PathSet unmarked(merged.conflicts.begin(), merged.conflicts.end());
  const PathSet marked = TGRUN_TRY(newly_marked(repository, ours, merged.tree));
  for (const std::string& path : marked) unmarked.erase(path);
  // Where a file meets a folder or a link, git has made the side files itself.
  for (const std::string& path : merged.conflicts) {
    if (subject_of(path).empty()) continue;
    unmarked.erase(path);
    unmarked.erase(std::string(subject_of(path)));
  }
  const std::string empty_file = TGRUN_TRY(repository.engine().line({"hash-object", "-w", "/dev/null"}));
  auto side_files = TGRUN_TRY(part_lfs_pointers(repository, merged.tree, marked, theirs));
  for (const std::string& side : {ours, theirs}) {
    for (Repository::Change& lost : TGRUN_TRY(repository.changes(side, merged.tree))) {
      if (!unmarked.contains(lost.path)) continue;
      if (lost.adds() || lost.old_mode == "160000")
        lost = {.old_mode = "100644", .old_id = empty_file, .path = lost.path};
      lost.path += '~' + side;
      side_files.push_back(std::move(lost));
    }
  }
  return repository.without(merged.tree, side_files);
}

Result<std::string> decide_for(const Repository& repository, const std::string& side,
                               const Repository::Merge& merged) {
  if (merged.conflicts.empty()) return merged.tree;
  const PathSet contested = with_subjects(merged.conflicts);
  auto changes = TGRUN_TRY(repository.changes(side, merged.tree));
  std::erase_if(changes, [&](const auto& change) { return !is_in(contested, change.path); });
  return repository.without(merged.tree, changes);
}

Result<std::string> without_settled_side_files(const Repository& repository, const std::string& base,
                                               const std::string& start, const std::string& tree) {
  auto side_files = TGRUN_TRY(added_side_files(repository, base, tree));
  if (side_files.empty()) return tree;
  const PathSet touched = TGRUN_TRY(repository.changed_paths(start, tree));
  std::erase_if(side_files, [&](const auto& file) { return !touched.contains(subject_of(file.path)); });
  return repository.without(tree, side_files);
}

Result<Remnants> find_remnants(const Repository& repository, const std::string& start,
                               const std::string& tree, const std::vector<std::string>& files) {
  const auto count = [](std::string_view text, std::string_view marker) {
    return std::ranges::count(split(text, '\n'), marker,
                              [](std::string_view line) { return take_until(line = trim(line, "\r"), ' '); });
  };
  const auto opens_conflict = [](std::string_view line) {
    return consume(line, "<<<<<<< ") && is_object_id(trim(take_until(line, ':')));
  };
  Remnants left;
  for (const std::string& path : files) {
    const auto before = repository.engine().run({"cat-file", "blob", fmt::format("{}:{}", start, path)});
    const auto after = repository.engine().run({"cat-file", "blob", fmt::format("{}:{}", tree, path)});
    if (!before || !after) continue;
    const auto conflicts = std::ranges::count_if(split(*before, '\n'), opens_conflict);
    // The file may have such lines of its own, as under a heading.
    const auto is_left = [&](std::string_view marker) {
      return count(*after, marker) > count(*before, marker) - conflicts;
    };
    if (conflicts == 0) continue;
    if (is_left("<<<<<<<") || is_left(">>>>>>>")) {
      left.certain.push_back(path);
    } else if (is_left("=======")) {
      (count(*before, "=======") > conflicts ? left.doubtful : left.certain).push_back(path);
    }
  }
  return left;
}

Result<Unresolved> find_unresolved(const Repository& repository, const std::string& base,
                                   const std::string& tree) {
  const PathSet marked = TGRUN_TRY(newly_marked(repository, base, tree));
  const auto side_files = TGRUN_TRY(added_side_files(repository, base, tree));
  return Unresolved{{marked.begin(), marked.end()}, paths_of(side_files)};
}

}  // namespace tgrun
