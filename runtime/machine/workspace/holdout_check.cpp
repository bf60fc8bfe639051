#include "runtime/machine/workspace/holdout_check.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/tree_listing.hpp"

namespace tgrun {

Result<> check_holdout(const Repository& repository, const std::string& base, const Path& folder) {
  std::string files;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    if (entry->is_regular_file(error) && entry->file_size(error) > 0)
      files.append(entry->path()).push_back('\n');
  }
  const std::string ids =
      TGRUN_TRY(repository.engine().run({"hash-object", "--no-filters", "--stdin-paths"}, files));
  const std::string answers =
      TGRUN_TRY(repository.engine().run({"cat-file", "--batch-check=%(objectname)"}, ids));
  const TreeListing listing = TGRUN_TRY(TreeListing::of(repository.engine(), base));

  bool has_secret = false;
  std::string_view names = files;
  for (const std::string_view answer : split(answers, '\n')) {
    const std::string_view name = take_until(names, '\n');
    has_secret |= answer.ends_with(" missing");
    if (answer.ends_with(" missing") ||
        std::ranges::count(listing.entries(), answer, &TreeListing::Entry::id) > 0)
      continue;
    return bad_input(
        fmt::format("the hold-out file {} is in the repository's history, where workers can read it", name));
  }
  if (has_secret) return {};
  return bad_input(fmt::format("the hold-out folder {} has no file that is not in the repository already",
                               folder.native()));
}

}  // namespace tgrun
