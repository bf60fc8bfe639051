#include "runtime/machine/workspace/line_ends.hpp"

#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/strays.hpp"

namespace tgrun {

Result<std::map<std::string, std::string>> hash_unnormalised(const Git& git, const Path& tree,
                                                             Leaves committed) {
  std::erase_if(committed, [&](const auto& file) {
    std::error_code error;
    const Path path = tree / file.first;
    // git would read both versions into memory.
    return !file.second.mode.starts_with("100") || !is_regular_file(symlink_status(path, error)) ||
           is_huge(file_size(path, error));
  });
  if (committed.empty()) return {};
  const TemporaryFile index(git.scratch_file());
  const Git staging = git.with("GIT_INDEX_FILE", index.path());
  TGRUN_TRY(add_to_index(staging, committed));
  const std::string report = TGRUN_TRY(staging.run({"ls-files", "-z", "--eol"}));
  std::vector<std::string> files;
  for (std::string_view line : split(report, '\0')) {
    const std::string_view facts = take_until(line, '\t');
    if (contains_any(facts, {"i/crlf", "i/mixed"}) && contains_any(facts, {"w/crlf", "w/mixed"}) &&
        facts.contains("attr/text"))
      files.emplace_back(line);
  }
  return hash_as_they_are(git, files);
}

Result<std::map<std::string, std::string>> hash_as_they_are(const Git& git,
                                                            const std::vector<std::string>& files,
                                                            Storing storing) {
  std::map<std::string, std::string> by_path;
  if (files.empty()) return by_path;
  std::string paths;
  for (const std::string& file : files) paths += quoted_for_git(file) + '\n';
  Git::Args args{"hash-object", "--no-filters", "--stdin-paths"};
  if (storing == Storing::yes) args.emplace_back("-w");
  const std::string ids = TGRUN_TRY(git.run(args, paths));
  std::string_view rest = ids;
  for (const std::string& file : files) by_path[file] = take_until(rest, '\n');
  return by_path;
}

}  // namespace tgrun
