#include "runtime/machine/workspace/sweep.hpp"

#include <sys/stat.h>

namespace tgrun {
namespace {

/// Names, and whether each is a folder. Without a stat for each, where the file system tells.
Result<std::vector<std::pair<std::string, bool>>> read_folder(const Path& folder) {
  // A step may have taken rights away, which git neither sees nor gives back.
  if (struct stat facts{}; ::stat(folder.c_str(), &facts) == 0 && (facts.st_mode & S_IRWXU) != S_IRWXU) {
    ::chmod(folder.c_str(), facts.st_mode | S_IRWXU);
  }
  std::vector<std::pair<std::string, bool>> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
    entries.emplace_back(entry->path().filename(), !entry->is_symlink(error) && entry->is_directory(error));
  if (error) return cannot_go_on("cannot read " + folder.native() + ": " + error.message());
  return entries;
}

}  // namespace

Result<> sweep(const Path& tree, const TreeListing& listing,
               const std::function<Sweep(const std::string&, bool)>& decide) {
  using enum TreeListing::Kind;
  for (std::vector<std::string> folders{""}; !folders.empty();) {
    const std::string parent = std::move(folders.back());
    folders.pop_back();
    for (const auto& [name, is_folder] : TGRUN_TRY(read_folder(tree / parent))) {
      const std::string path = parent + name;
      const auto listed = listing.kind_of(path);
      if (listed == (is_folder ? submodule : file)) continue;
      Sweep action = is_folder && listed == folder ? Sweep::look_inside : Sweep::remove;
      if (listed == absent) action = decide(path, is_folder);
      if (action == Sweep::remove) TGRUN_TRY(remove_tree(tree / path));
      if (action == Sweep::look_inside) folders.push_back(path + '/');
    }
  }
  return {};
}

}  // namespace tgrun
