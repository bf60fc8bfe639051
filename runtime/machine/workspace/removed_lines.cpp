#include "runtime/machine/workspace/removed_lines.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <tuple>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

/// The edits of a diff without context. Its hunks start with "@@ -START[,COUNT] +".
std::vector<LineEdit> edits_in(std::string_view diff) {
  std::vector<LineEdit> edits;
  bool follows_addition = false;
  for (std::string_view line : split(diff, '\n')) {
    if (consume(line, "@@ -")) {
      std::size_t start = 0;
      std::size_t count = 1;
      const char* const end = std::to_address(line.end());
      const char* const rest = std::from_chars(std::to_address(line.begin()), end, start).ptr;
      if (*rest == ',') std::from_chars(std::next(rest), end, count);
      const std::size_t from = count == 0 ? start : start - 1;
      edits.push_back({from, from + count});
    } else if (line.starts_with('\\') && follows_addition) {
      edits.back().text.pop_back();  // The file ends without a line feed.
    }
    follows_addition = !edits.empty() && consume(line, "+");
    if (follows_addition) edits.back().text.append(line).push_back('\n');
  }
  return edits;
}

}  // namespace

std::optional<std::string> add_beside_removal(std::string_view base, const std::vector<LineEdit>& ours,
                                              const std::vector<LineEdit>& theirs, bool stand_alone) {
  bool have_met = false;
  for (const LineEdit& removal : ours) {
    for (const LineEdit& addition : theirs) {
      if (addition.to < removal.from || addition.from > removal.to) continue;
      const bool is_inside = addition.from > removal.from && addition.from < removal.to;
      if (!stand_alone && (is_inside || !removal.text.empty() || addition.from != addition.to))
        return std::nullopt;
      have_met |= removal.from != removal.to;
    }
  }
  if (!have_met) return std::nullopt;

  auto edits = ours;
  std::ranges::copy_if(theirs, std::back_inserter(edits),
                       [&](const LineEdit& edit) { return std::ranges::count(ours, edit) == 0; });
  std::ranges::stable_sort(edits, {}, &LineEdit::from);
  std::string merged;
  std::size_t position = 0;
  const auto go_to = [&](std::size_t line, bool keeps) {
    for (; position < line; ++position) {
      const std::size_t length = std::min(base.find('\n'), base.size() - 1) + 1;
      if (keeps) merged += base.substr(0, length);
      base.remove_prefix(length);
    }
  };
  for (const LineEdit& edit : edits) {
    go_to(edit.from, true);
    merged += edit.text;
    go_to(edit.to, false);
  }
  return merged.append(base);
}

Result<Repository::Merge> merge_past_removals(const Repository& repository, const std::string& base,
                                              const std::string& ours, const std::string& theirs) {
  const Git& git = repository.engine();
  Repository::Merge merged = TGRUN_TRY(repository.merge_trees(base, ours, theirs));
  const auto is_edit = [](const Repository::Change& change) {
    return change.old_mode == change.new_mode && change.old_mode.starts_with("100");
  };
  PathSet edited;
  for (const auto& change : TGRUN_TRY(repository.changes(base, ours))) {
    if (is_edit(change)) edited.insert(change.path);
  }

  std::vector<Repository::Change> settled;
  for (const auto& change : TGRUN_TRY(repository.changes(base, theirs))) {
    if (!is_edit(change) || !edited.contains(change.path)) continue;
    const auto diff_to = [&](const std::string& side) {
      return git.run({"diff", "-U0", change.old_id, side + ':' + change.path});
    };
    const auto text =
        add_beside_removal(TGRUN_TRY(git.run({"cat-file", "blob", change.old_id})),
                           edits_in(TGRUN_TRY(diff_to(ours))), edits_in(TGRUN_TRY(diff_to(theirs))),
                           !TGRUN_TRY(repository.merged_by_union(ours, {change.path})).empty());
    if (!text) continue;
    settled.push_back({.old_mode = change.old_mode,
                       .old_id = TGRUN_TRY(git.line({"hash-object", "-w", "--stdin"}, *text)),
                       .path = change.path});
    std::erase(merged.conflicts, change.path);
  }
  if (!settled.empty()) merged.tree = TGRUN_TRY(repository.without(merged.tree, settled));
  return merged;
}

}  // namespace tgrun
