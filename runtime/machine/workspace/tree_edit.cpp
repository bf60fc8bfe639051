#include "runtime/machine/workspace/tree_edit.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/loose_object.hpp"
#include "runtime/machine/workspace/object_id.hpp"

namespace tgrun {
namespace {

constexpr std::string_view folder_mode = "040000";

/// A folder's entries by name.
using FolderContent = std::map<std::string_view, Leaf>;

/// The folder above a path, empty or with its slash, and the name in it.
std::pair<std::string_view, std::string_view> folder_and_name(std::string_view path) {
  const std::size_t start = path.rfind('/') + 1;
  return {path.substr(0, start), path.substr(start)};
}

/// A tree object has each entry's mode, name and id. A folder sorts as if a slash followed it.
std::string as_tree_entries(const FolderContent& content) {
  std::map<std::string, std::string> entries;
  for (const auto& [name, leaf] : content) {
    entries.emplace(fmt::format("{}{}", name, leaf.mode == folder_mode ? "/" : ""),
                    fmt::format("{} {}{}{}", trim_start(leaf.mode, "0"), name, '\0', id_in_bytes(leaf.id)));
  }
  std::string body;
  for (const std::string& entry : entries | std::views::values) body += entry;
  return body;
}

class TreeEditor {
 public:
  TreeEditor(const TreeListing& listing, const Leaves& leaves) : listing_(listing), leaves_(leaves) {
    open("");
    for (const auto& [path, leaf] : leaves) {
      const auto [folder, name] = folder_and_name(path);
      FolderContent& content = open(folder);
      if (leaf.exists()) {
        content[name] = leaf;
      } else if (content[name].mode != folder_mode) {
        content.erase(name);
      }
    }
  }

  Result<std::string> write(const Git& git, std::size_t id_bytes) {
    for (auto& level : levels_ | std::views::values) {
      for (const auto& [folder, content] : level) {
        std::string id = TGRUN_TRY(write_tree_object(git, as_tree_entries(content), id_bytes));
        if (folder.empty()) return id;
        link(folder.substr(0, folder.size() - 1),
             content.empty() ? Leaf() : Leaf{std::string(folder_mode), id});
      }
    }
    std::unreachable();
  }

 private:
  FolderContent& open(std::string_view folder) {
    const auto [place, is_new] = levels_[std::ranges::count(folder, '/')].try_emplace(folder);
    if (!is_new) return place->second;
    for (const TreeListing::Entry* child : listing_.children_of(folder))
      place->second[child->path.substr(folder.size())] = {std::string(child->mode), std::string(child->id)};
    if (!folder.empty()) open(folder_and_name(folder.substr(0, folder.size() - 1)).first);
    return place->second;
  }

  void link(std::string_view path, Leaf tree) {
    if (const auto leaf = leaves_.find(std::string(path)); leaf != leaves_.end() && leaf->second.exists())
      return;
    const auto [folder, name] = folder_and_name(path);
    FolderContent& parent = open(folder);
    if (tree.exists()) {
      parent[name] = std::move(tree);
    } else if (parent[name].mode == folder_mode || !parent[name].exists()) {
      parent.erase(name);
    }
  }

  const TreeListing& listing_;
  const Leaves& leaves_;
  /// The folders that change, the deepest first.
  std::map<std::ptrdiff_t, std::map<std::string_view, FolderContent>, std::greater<>> levels_;
};

}  // namespace

Result<std::string> edit_tree(const Git& git, const TreeListing& listing, const Leaves& leaves,
                              std::size_t id_bytes) {
  return TreeEditor(listing, leaves).write(git, id_bytes);
}

Result<> add_to_index(const Git& git, const Leaves& leaves) {
  std::string entries;
  for (const auto& [path, leaf] : leaves)
    entries += fmt::format("{} {}\t{}{}", leaf.mode, leaf.id, path, '\0');
  TGRUN_TRY(git.run({"update-index", "--add", "--replace", "-z", "--index-info"}, entries));
  return {};
}

}  // namespace tgrun
