#include "runtime/machine/workspace/sources.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <xxhash.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/workspace/lfs.hpp"
#include "runtime/machine/workspace/partial_clone.hpp"
#include "runtime/machine/workspace/run_base.hpp"

namespace tgrun {
namespace {

using Settings = std::map<std::string, std::string, std::less<>>;

Result<Settings> settings_of(const Git& git, Git::Args source) {
  source.insert(source.begin(), "config");
  source.insert(source.end(), {"-z", "--get-regexp", R"(^(submodule|remote)\.)"});
  const std::string text = TGRUN_TRY(git.ask(source)).text;
  Settings settings;
  for (std::string_view setting : split(text, '\0')) {
    const std::string key(take_until(setting, '\n'));
    settings[key] = setting;
  }
  return settings;
}

/// As git reads a submodule's `../lib.git`.
std::string url_relative_to(std::string base, std::string_view url) {
  if (!url.starts_with("./") && !url.starts_with("../")) return std::string(url);
  if (base.ends_with('/')) base.pop_back();
  char separator = '/';
  while (url.starts_with("./") || url.starts_with("../")) {
    const std::size_t end = base.find_last_of("/:");
    if (take_until(url, '/') == "." || end == std::string::npos) continue;
    separator = base[end];
    base.resize(end);
  }
  return base + separator + std::string(url);
}

/// Finds the repositories of one commit's submodules.
class SubmoduleFinder {
 public:
  SubmoduleFinder(const Repository& parent, const std::string& commit, const Path& clones)
      : parent_(parent),
        clones_(clones),
        declared_(settings_of(parent.engine(), {"--blob", commit + ":.gitmodules"}).value_or(Settings())),
        users_(settings_of(parent.user(), {}).value_or(Settings())) {}

  /// Nothing for one that is left out on purpose.
  Result<std::optional<Repository>> find(const std::string& path, const std::string& commit) {
    if (path_exists(parent_.root() / path / ".git")) {
      auto users = open(parent_.root() / path);
      if (users && !TGRUN_TRY(users->resolve(commit)).empty()) return std::move(*users);
    }
    const std::string name = name_of(path);
    if (name.empty() || setting(name, "update") == "none" || setting(name, "active") == "false")
      return std::nullopt;
    const std::string& origin = users_["remote.origin.url"];
    const std::string url =
        url_relative_to(origin.empty() ? parent_.root().native() : origin, setting(name, "url"));
    const Path folder = clones_ / fmt::format("{:016x}", XXH3_64bits(url.data(), url.size()));
    TGRUN_TRY(clone(folder, url, parent_.common_dir() / "modules" / name, commit));
    return TGRUN_TRY(open(folder));
  }

 private:
  [[nodiscard]] Result<Repository> open(const Path& folder) const {
    return Repository::open(parent_.launcher(), folder, parent_.user().scratch_file());
  }

  [[nodiscard]] std::string name_of(const std::string& path) const {
    for (const auto& [key, value] : declared_) {
      std::string_view name = key;
      if (value == path && consume(name, "submodule.") && name.ends_with(".path") && !name.contains(".."))
        return std::string(name.substr(0, name.rfind('.')));
    }
    return {};
  }

  std::string setting(const std::string& name, std::string_view key) {
    const std::string full = fmt::format("submodule.{}.{}", name, key);
    return users_.contains(full) ? users_[full] : declared_[full];
  }

  /// `left_behind` is where git keeps the objects of one that the user had once.
  [[nodiscard]] Result<> clone(const Path& folder, const std::string& url, const Path& left_behind,
                               const std::string& commit) const {
    TGRUN_TRY(make_private_folder(folder));
    const Descriptor lock = Descriptor::open_locked(folder.native() + ".lock", O_RDWR | O_CREAT, LOCK_EX);
    const Git git = parent_.user().as_user_in(folder);
    const std::string ref = "refs/heads/at-" + commit;
    if (path_exists(folder / ".git" / ref)) return {};
    constexpr std::size_t sha1_digits = 40;
    TGRUN_TRY(git.run(
        {"init", "-q", commit.size() == sha1_digits ? "--object-format=sha1" : "--object-format=sha256"}));
    TGRUN_TRY(git.run({"config", "--", "remote.origin.url", url}));
    const auto fetch = [&](const Git& from, const std::string& remote, const std::string& what) {
      return from.run(
          {"fetch", "--quiet", "--tags", "--force", "--recurse-submodules=no", "--", remote, what});
    };
    // As in git, a .gitmodules may name only the protocols that are safe.
    const Git wary = git.with("GIT_PROTOCOL_FROM_USER", "0");
    if (!(path_exists(left_behind) && fetch(git, left_behind, commit)) && !fetch(wary, "origin", commit))
      TGRUN_TRY(fetch(wary, "origin", "+refs/heads/*:refs/remotes/origin/*"));
    TGRUN_TRY(git.run({"update-ref", ref, commit}));
    return {};
  }

  const Repository& parent_;
  const Path& clones_;
  Settings declared_;
  Settings users_;
};

Result<> gather_lfs_content(Source& source, const std::string& commit, const Warn& warn) {
  const Repository& repository = source.repository;
  if (!TGRUN_TRY(uses_lfs(repository, commit))) return {};
  if (repository.lfs_storage().empty()) {
    warn(
        "the repository keeps files in Git LFS, so steps will find pointers in their place. Install git-lfs, "
        "and run `git lfs install`.");
    return {};
  }
  const Publication objects = TGRUN_TRY(repository.publish(commit));
  const auto lacking = TGRUN_TRY(fetch_lfs_content(repository, commit));
  source.lfs_files_lacking = lacking.size();
  if (!lacking.empty()) {
    warn(fmt::format(
        "Git LFS has no content for {}, so steps will find pointers there. `git lfs pull` says why.",
        list_paths(lacking)));
  }
  return {};
}

}  // namespace

std::vector<Path> Source::lent_folders() const {
  std::vector<Path> folders = repository.lent_folders();
  for (const auto& [path, inner] : submodules)
    std::ranges::move(inner.lent_folders(), std::back_inserter(folders));
  return folders;
}

std::string Source::uncommitted_trees() const {
  std::string trees = with_uncommitted.empty() ? "" : repository.tree_of(with_uncommitted).value_or("");
  for (const auto& [path, inner] : submodules) trees += inner.uncommitted_trees();
  return trees;
}

Result<> take_uncommitted_in_submodules(Source& source, const std::string& base, const Warn& warn) {
  const auto listing = TGRUN_TRY(source.repository.listing_of(base));
  for (auto& [path, inner] : source.submodules) {
    const TreeListing::Entry* entry = listing->find(path);
    if (entry == nullptr || inner.repository.root() != source.repository.root() / path) continue;
    const auto taken = take_base(inner.repository, {});
    if (!taken) {
      warn(fmt::format("slots get the submodule {} without its uncommitted files. {}", path,
                       taken.error().message));
      continue;
    }
    if (taken->head != entry->id) continue;
    if (taken->commit != taken->head) {
      inner.head = taken->head;
      inner.with_uncommitted = taken->commit;
      warn(fmt::format(
          "steps see the uncommitted files of the submodule {}, which the run's branch cannot hold: {}", path,
          list_paths(taken->uncommitted)));
    }
    TGRUN_TRY(take_uncommitted_in_submodules(inner, taken->commit, warn));
  }
  return {};
}

Result<Source> gather_sources(Repository repository, const std::string& base, const Path& clones,
                              const Warn& warn) {
  TGRUN_TRY(repository.note_refs_to_lend());
  TGRUN_TRY(fetch_missing_files(repository, base));
  if (const auto history = fetch_missing_history(repository, base); !history) warn(history.error().message);
  Source source{std::move(repository)};
  TGRUN_TRY(gather_lfs_content(source, base, warn));

  const auto listing = TGRUN_TRY(source.repository.listing_of(base));
  if (listing->submodules().empty()) return source;
  SubmoduleFinder finder(source.repository, base, clones);
  for (const TreeListing::Entry& entry : listing->submodules()) {
    const std::string path(entry.path);
    const std::string commit(entry.id);
    auto found = finder.find(path, commit);
    if (!found) {
      warn(fmt::format(
          "the submodule {} stays empty in slots, since {}. `git submodule update --init` gets it.", path,
          found.error().message));
    } else if (*found) {
      source.submodules.emplace(path, TGRUN_TRY(gather_sources(std::move(**found), commit, clones, warn)));
    }
  }
  return source;
}

}  // namespace tgrun
