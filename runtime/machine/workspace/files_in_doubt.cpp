#include "runtime/machine/workspace/files_in_doubt.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/workspace/staging.hpp"

namespace tgrun {

Result<std::string> keep_files_in_doubt(const Checkout& whole, std::vector<std::string> paths,
                                        const Path& folder) {
  std::erase_if(paths, [&](const std::string& path) {
    const Path file = whole.tree() / path;
    std::error_code error;
    return !stays_in_tree(path) || !exists_below(whole.tree(), path) ||
           !is_regular_file(symlink_status(file, error)) || ::access(file.c_str(), R_OK) != 0;
  });
  paths = TGRUN_TRY(without_ignored(whole, std::move(paths)));
  if (paths.empty()) return "";

  TGRUN_TRY(remove_tree(folder));  // An earlier attempt's files do not go with these.
  TGRUN_TRY(make_private_folder(folder));
  std::vector<std::string> kept;
  for (const std::string& path : paths) TGRUN_TRY(copy_tree(whole.tree(), folder, path, IfThere::keep, kept));
  return repair_utf8(
      fmt::format("it may have changed {}, which a service made and no commit takes. If that is work, you "
                  "find it below {}. If not, have git ignore it",
                  list_paths(kept), folder.native()));
}

}  // namespace tgrun
