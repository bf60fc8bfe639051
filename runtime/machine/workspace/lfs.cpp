#include "runtime/machine/workspace/lfs.hpp"

#include <array>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/line_ends.hpp"

namespace tgrun {
namespace {

Path lfs_content(const Repository& repository, std::string_view hash) {
  constexpr std::size_t sha256_digits = 64;
  if (hash.size() != sha256_digits || !trim(hash, "0123456789abcdef").empty()) return {};
  return repository.lfs_storage() / "objects" / hash.substr(0, 2) / hash.substr(2, 2) / hash;
}

Result<std::vector<std::string>> lacking_lfs_content(const Repository& repository,
                                                     const std::string& commit) {
  std::vector<std::string> paths;
  const std::string files = TGRUN_TRY(repository.user().run({"lfs", "ls-files", "--long", commit}));
  for (std::string_view line : split(files, '\n')) {
    const Path content = lfs_content(repository, take_until(line, ' '));
    take_until(line, ' ');
    if (!path_exists(content)) paths.emplace_back(line);
  }
  return paths;
}

/// The files of short text that these blobs point to, by the blob's id.
Result<std::map<std::string, std::string>> texts_behind(const Repository& repository,
                                                        const std::string& ids) {
  constexpr std::size_t max_pointer_bytes = 200;
  constexpr std::size_t max_text_bytes = 4 << 20;
  constexpr std::size_t sample_bytes = 8000;
  const std::string sizes =
      TGRUN_TRY(repository.engine().run({"cat-file", "--batch-check=%(objectname) %(objectsize)"}, ids));
  std::string small;
  for (std::string_view line : split(sizes, '\n')) {
    const std::string_view id = take_until(line, ' ');
    if (parse_number<std::size_t>(line).value_or(max_pointer_bytes) < max_pointer_bytes)
      small.append(id).push_back('\n');
  }
  std::map<std::string, std::string> files;
  if (small.empty()) return files;
  const std::string blobs =
      TGRUN_TRY(repository.engine().run({"cat-file", "--batch=%(objectname) %(objectsize)"}, small));
  for (std::string_view rest = blobs; !rest.empty();) {
    const std::string id(take_until(rest, ' '));
    const std::size_t size = parse_number<std::size_t>(take_until(rest, '\n')).value_or(0);
    std::string_view text = rest.substr(0, size);
    rest.remove_prefix(std::min(size + 1, rest.size()));
    if (!consume(text, lfs_pointer_start) || !consume(text, "oid sha256:")) continue;
    const Path content = lfs_content(repository, take_until(text, '\n'));
    std::error_code error;
    if (file_size(content, error) <= max_text_bytes &&
        !read_file(content, sample_bytes).value_or("").contains('\0'))
      files[id] = content;
  }
  return files;
}

}  // namespace

Result<bool> uses_lfs(const Repository& repository, const std::string& commit) {
  std::string ids;
  const auto listing = TGRUN_TRY(repository.listing_of(commit));
  for (const TreeListing::Entry& file : listing->attribute_files()) ids.append(file.id).push_back('\n');
  return !ids.empty() &&
         TGRUN_TRY(repository.engine().run({"cat-file", "--batch"}, ids)).contains("filter=lfs");
}

Result<std::vector<std::string>> kept_in_lfs(const Git& git, const std::vector<std::string>& paths) {
  return with_attribute(git, paths, "filter", [](std::string_view name) { return name == "lfs"; });
}

Result<std::vector<std::string>> fetch_lfs_content(const Repository& repository, const std::string& commit) {
  auto lacking = TGRUN_TRY(lacking_lfs_content(repository, commit));
  if (lacking.empty()) return lacking;
  const std::string remotes = TGRUN_TRY(repository.user().run({"remote"}));
  auto names = split(remotes, '\n');
  std::ranges::rotate(names, std::ranges::find(names, "origin"));
  // What it could not get shows below.
  if (!names.empty())
    std::ignore = repository.user().run({"lfs", "fetch", std::string(names.front()), commit});
  return lacking_lfs_content(repository, commit);
}

Result<std::pair<std::string, std::string>> with_lfs_text(const Repository& repository,
                                                          const std::string& from, const std::string& to) {
  if (repository.lfs_storage().empty() || !TGRUN_TRY(uses_lfs(repository, to))) return std::pair(from, to);
  std::array<std::vector<Repository::Change>, 2> sides;
  sides[0] = TGRUN_TRY(repository.changes(from, to));
  sides[1] = TGRUN_TRY(repository.changes(to, from));
  std::string ids;
  for (auto& side : sides) {
    std::erase_if(side, [](const auto& change) { return !change.old_mode.starts_with("100"); });
    for (const auto& change : side) ids += change.old_id + '\n';
  }
  const auto files = TGRUN_TRY(texts_behind(repository, ids));
  std::vector<std::string> contents;
  contents.reserve(files.size());
  for (const auto& [id, file] : files) contents.push_back(file);
  const auto blobs = TGRUN_TRY(hash_as_they_are(repository.engine(), contents));
  for (auto& side : sides) {
    std::erase_if(side, [&](const auto& change) { return !files.contains(change.old_id); });
    for (auto& change : side) change.old_id = blobs.at(files.at(change.old_id));
  }
  std::string before = TGRUN_TRY(repository.without(from, sides[0]));
  return std::pair(std::move(before), TGRUN_TRY(repository.without(to, sides[1])));
}

}  // namespace tgrun
