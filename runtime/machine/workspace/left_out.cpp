#include "runtime/machine/workspace/left_out.hpp"

#include <algorithm>
#include <iterator>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/credentials.hpp"
#include "runtime/machine/workspace/database_logs.hpp"
#include "runtime/machine/workspace/strays.hpp"

namespace tgrun {

Result<PathSet> find_left_out(const Repository& repository) {
  const std::string files = TGRUN_TRY(repository.user().run({"ls-files", "-z", "-o", "--exclude-standard"}));
  PathSet left_out;
  if (files.empty()) return left_out;

  // A package folder that the repository has some of is vendored.
  const std::string listing =
      TGRUN_TRY(repository.user().run({"ls-files", "-z", "-o", "--exclude-standard", "--directory"}));
  PathSet wholly_new;
  for (const std::string_view path : split(listing, '\0')) wholly_new.emplace(trim(path, "/"));

  PathSet seen;
  for (const std::string_view path : split(files, '\0')) {
    for (auto slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
      const std::string_view folder = path.substr(0, slash);
      if (left_out.contains(folder)) break;
      if (seen.emplace(folder).second && is_in(wholly_new, folder) &&
          is_package_folder(repository.root() / folder)) {
        left_out.emplace(folder);
        break;
      }
    }
    if (is_in(left_out, path)) continue;
    const Path file = repository.root() / path;
    std::error_code error;
    // To git a link is a file, which a rule such as `.venv/` does not ignore.
    if (holds_credentials(file) || belongs_to_open_database(file) ||
        (is_symlink(file, error) && is_package_folder(file)))
      left_out.emplace(path);
  }
  return left_out;
}

std::vector<std::string> secrets_of_files(const Repository& repository, const PathSet& files) {
  constexpr std::size_t max_bytes = 32'000;
  std::vector<std::string> secrets;
  for (const std::string& path : files) {
    const Path file = repository.root() / path;
    std::error_code error;
    // Larger ones are a tool's state, with more ids than secrets.
    if (file_size(file, error) <= max_bytes && !error && holds_credentials(file))
      std::ranges::move(secrets_in(read_file(file).value_or("")), std::back_inserter(secrets));
  }
  return secrets;
}

}  // namespace tgrun
