#include "runtime/attempt/prompts/diff_view.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "runtime/base/io/lines.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {
namespace {

constexpr std::size_t max_list_bytes = 60'000;
constexpr std::size_t max_patch_bytes = 100'000;
constexpr std::size_t least_share_bytes = 500;

/// A file's part of the patch.
struct FilePatch {
  std::string path;  ///< As git writes it, so with no line break.
  std::string_view change = "edited";
  std::string moved_from;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::string folded_into;  ///< The folder that stands for it in the list, if one does.
  std::size_t shown_bytes = 0;
};

/// From `a/PATH b/PATH`, where both may be in quotes.
std::string path_in_header(std::string_view names) {
  std::string path(names.substr((names.size() / 2) + 1));
  return path.erase(path.starts_with('"') ? 1 : 0, 2);
}

Result<std::vector<FilePatch>> read_file_patches(const Path& patch) {
  constexpr std::size_t max_line_bytes = 40'000;
  std::vector<FilePatch> files;
  TGRUN_TRY(read_lines(patch, max_line_bytes, [&](const Line& line) {
    std::string_view text = line.text;
    if (consume(text, "diff --git ")) files.push_back({.path = path_in_header(text), .offset = line.offset});
    if (files.empty()) return true;
    FilePatch& file = files.back();
    if (text.starts_with("new file mode")) file.change = "added";
    if (text.starts_with("deleted file mode")) file.change = "deleted";
    if (consume(text, "rename from ")) file.moved_from = text;
    if (consume(text, "rename to ")) {
      file.change = "moved";
      file.path = text;
    }
    return true;
  }));
  std::error_code error;
  std::size_t end = file_size(patch, error);
  for (FilePatch& file : std::views::reverse(files))
    file.bytes = std::exchange(end, file.offset) - file.offset;
  return files;
}

using FileGroups = std::map<std::pair<std::string, std::string_view>, std::vector<FilePatch*>>;

std::string list_files(std::vector<FilePatch>& files) {
  FileGroups lines;
  for (FilePatch& file : files)
    lines[{file.folded_into.empty() ? file.path : file.folded_into, file.change}].push_back(&file);
  std::string text;
  for (const auto& [name, members] : lines) {
    const FilePatch& first = *members.front();
    text += fmt::format("{}: {}", first.change, name.first);
    if (!first.folded_into.empty()) {
      text += fmt::format(" ({} files)", members.size());
    } else if (!first.moved_from.empty()) {
      text += fmt::format(" (from {})", first.moved_from);
    }
    text += '\n';
  }
  return text;
}

/// Lets each folder at this depth stand for its files of one kind of change, if those take more lines.
void fold_crowded_folders(std::vector<FilePatch>& files, std::size_t depth, std::size_t most_lines) {
  FileGroups groups;
  for (FilePatch& file : files) {
    std::string_view rest = file.path;
    if (std::cmp_less(std::ranges::count(rest, '/'), depth)) continue;
    for (std::size_t level = 0; level < depth; ++level) take_until(rest, '/');
    groups[{depth == 0 ? "./" : file.path.substr(0, file.path.size() - rest.size()), file.change}].push_back(
        &file);
  }
  for (auto& [group, members] : groups) {
    std::erase_if(members, [](const FilePatch* file) { return !file->folded_into.empty(); });
    if (members.size() <= most_lines) continue;
    for (FilePatch* file : members) file->folded_into = group.first;
  }
}

/// Folds no more than it has to: the most crowded folders first, and of those the deepest.
std::string list_in_room(std::vector<FilePatch>& files) {
  std::string list = list_files(files);
  for (const std::size_t most_lines : {1000U, 100U}) {
    for (const std::size_t depth : {4U, 3U, 2U, 1U}) {
      if (list.size() <= max_list_bytes) return list;
      fold_crowded_folders(files, depth, most_lines);
      list = list_files(files);
    }
  }
  if (list.size() <= max_list_bytes) return list;
  fold_crowded_folders(files, 0, 100);
  return excerpt(list_files(files), 2 * max_list_bytes);
}

/// The shortest come first and leave what they do not need to the rest. Where the files are too many for
/// that, those in the most crowded folders are left out.
void share_out(std::vector<FilePatch>& files) {
  std::vector<FilePatch*> order;
  std::map<std::string_view, std::size_t> crowds;
  const auto top_of = [](std::string_view path) { return take_until(path, '/'); };
  for (FilePatch& file : files) {
    order.push_back(&file);
    ++crowds[top_of(file.path)];
  }
  std::ranges::stable_sort(order, {}, [&](const FilePatch* file) {
    return std::tuple(!file->folded_into.empty(), crowds[top_of(file->path)], file->change != "edited");
  });
  std::size_t needed = 0;
  order.erase(std::ranges::find_if(order,
                                   [&](const FilePatch* file) {
                                     needed += std::min(file->bytes, least_share_bytes);
                                     return needed > max_patch_bytes ||
                                            (!file->folded_into.empty() && needed > max_patch_bytes / 10);
                                   }),
              order.end());
  std::ranges::stable_sort(order, {}, &FilePatch::bytes);
  std::size_t room = max_patch_bytes;
  std::size_t waiting = order.size();
  for (FilePatch* file : order) {
    file->shown_bytes = std::min(file->bytes, room / waiting--);
    room -= file->shown_bytes;
  }
}

}  // namespace

Result<DiffView> view_diff(const Path& patch) {
  auto files = TGRUN_TRY(read_file_patches(patch));
  DiffView view{.files = list_in_room(files)};
  share_out(files);
  std::ifstream stream(patch, std::ios::binary);
  for (const FilePatch& file : files) {
    view.is_cut |= file.shown_bytes < file.bytes;
    if (file.shown_bytes == 0) continue;
    std::string part(file.shown_bytes, '\0');
    stream.seekg(static_cast<std::streamoff>(file.offset)).read(part.data(), std::ssize(part));
    view.diff += part;
    if (file.shown_bytes < file.bytes)
      view.diff += fmt::format("\n[{} more bytes of the diff of {} are left out]\n",
                               file.bytes - file.shown_bytes, file.path);
  }
  view.files = repair_utf8(view.files);
  view.diff = repair_utf8(view.diff);
  return view;
}

}  // namespace tgrun
