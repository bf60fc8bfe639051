#include "runtime/base/io/copy_tree.hpp"

#include <fmt/format.h>

namespace tgrun {
namespace {

namespace fs = std::filesystem;

fs::file_status status_of(const Path& path) {
  std::error_code error;
  return fs::symlink_status(path, error);
}

/// False if something else is there and has to stay.
Result<bool> make_way(const Path& path, bool for_folder, IfThere if_there) {
  const auto there = status_of(path);
  if (for_folder && fs::is_directory(there)) return true;
  if (fs::exists(there) && if_there == IfThere::keep) return false;
  TGRUN_TRY(remove_tree(path));
  if (std::error_code error; for_folder) fs::create_directory(path, error);
  return true;
}

Result<> copy_entry(const Path& from, const Path& to, const Path& relative, IfThere if_there,
                    std::vector<std::string>& written) {
  const auto source = status_of(from / relative);
  if (!fs::is_directory(source) && !fs::is_regular_file(source) && !fs::is_symlink(source)) return {};
  if (!TGRUN_TRY(make_way(to / relative, fs::is_directory(source), if_there))) return {};
  if (fs::is_directory(source)) {
    for (const Path& entry : list_folder(from / relative))
      TGRUN_TRY(copy_entry(from, to, relative / entry.filename(), if_there, written));
    return {};
  }
  std::error_code error;
  fs::copy(from / relative, to / relative, fs::copy_options::copy_symlinks, error);
  if (error)
    return cannot_go_on(fmt::format("cannot copy {}: {}", (from / relative).native(), error.message()));
  written.push_back(relative);
  return {};
}

}  // namespace

Result<> copy_tree(const Path& from, const Path& to, const Path& relative, IfThere if_there,
                   std::vector<std::string>& written) {
  if (!exists_below(from, relative)) return {};
  Path folder = to;
  for (const Path& part : relative.parent_path()) {
    folder /= part;
    if (!TGRUN_TRY(make_way(folder, true, if_there))) return {};
  }
  return copy_entry(from, to, relative, if_there, written);
}

bool exists_below(const Path& root, const Path& relative) {
  Path folder = root;
  for (const Path& part : relative.parent_path()) {
    folder /= part;
    if (!fs::is_directory(status_of(folder))) return false;
  }
  return fs::exists(status_of(root / relative));
}

}  // namespace tgrun
