#include "runtime/machine/workspace/sweep.hpp"

#include <memory>

#include <dirent.h>
#include <sys/stat.h>

#include "runtime/base/io/descriptor.hpp"

namespace tgrun {
namespace {

/// Names, and whether each is a folder. Without a stat for each, where the file system tells.
Result<std::vector<std::pair<std::string, bool>>> read_folder(const Path& folder) {
  // A step may have taken rights away, which git neither sees nor gives back.
  if (struct stat facts{}; ::stat(folder.c_str(), &facts) == 0 && (facts.st_mode & S_IRWXU) != S_IRWXU) {
    ::chmod(folder.c_str(), facts.st_mode | S_IRWXU);
  }
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
  if (!stream) return cannot_go_on(errno_message("read", folder.native()));
  std::vector<std::pair<std::string, bool>> entries;
  while (const dirent* entry = ::readdir(stream.get())) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (name == "." || name == "..") continue;
    std::error_code error;
    entries.emplace_back(name, entry->d_type == DT_UNKNOWN
                                   ? is_directory(symlink_status(folder / name, error))
                                   : entry->d_type == DT_DIR);
  }
  return entries;
}

}  // namespace

Result<> sweep(const Path& tree, const TreeListing& listing,
               const std::function<Fate(const std::string&, bool)>& fate_of) {
  using enum TreeListing::Kind;
  for (std::vector<std::string> folders{""}; !folders.empty();) {
    const std::string parent = std::move(folders.back());
    folders.pop_back();
    for (const auto& [name, is_folder] : TGRUN_TRY(read_folder(tree / parent))) {
      const std::string path = parent + name;
      const auto listed = listing.kind_of(path);
      if (listed == (is_folder ? submodule : file)) continue;
      Fate fate = is_folder && listed == folder ? Fate::look_inside : Fate::remove;
      if (listed == absent) fate = fate_of(path, is_folder);
      if (fate == Fate::remove) TGRUN_TRY(remove_tree(tree / path));
      if (fate == Fate::look_inside) folders.push_back(path + '/');
    }
  }
  return {};
}

}  // namespace tgrun
