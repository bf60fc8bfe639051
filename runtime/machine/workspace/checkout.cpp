#include "runtime/machine/workspace/checkout.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "runtime/machine/workspace/sweep.hpp"

namespace tgrun {

Checkout::Checkout(const Git& git, const Git& users_git, Path tree, Path index, Path original)
    : git_(git.with_tree(tree).with("GIT_INDEX_FILE", index)),
      tree_(std::move(tree)),
      index_(std::move(index)),
      original_(std::move(original)),
      users_git_(users_git.as_user_in(original_)) {
  ::unlink((index_.native() + ".lock").c_str());  // Left by a git that was killed.
}

Result<std::optional<Checkout>> Checkout::submodule(std::string_view path) const {
  const Path original = original_ / path;
  if (!path_exists(original / ".git")) return std::nullopt;
  const std::string objects = TGRUN_TRY(
      users_git_.as_user_in(original).line({"rev-parse", "--path-format=absolute", "--git-path", "objects"}));
  return Checkout(git_.with("GIT_OBJECT_DIRECTORY", objects), users_git_, tree_ / path,
                  fmt::format("{}-{:x}", index_.native(), std::hash<std::string_view>()(path)), original);
}

Result<> Checkout::write(const std::string& commit, const TreeListing& listing) const {
  TGRUN_TRY(git_.run({"read-tree", "--reset", "-u", commit}));
  for (const TreeListing::Entry& entry : listing.entries()) {
    if (entry.kind != TreeListing::Kind::submodule) continue;
    const auto inner = TGRUN_TRY(submodule(entry.path));
    const std::string id(entry.id);
    const TreeListing files = inner ? TGRUN_TRY(TreeListing::of(inner->git_, id)) : TreeListing();
    TGRUN_TRY(sweep(tree_ / entry.path, files, [](const std::string&, bool) { return Sweep::remove; }));
    if (inner) TGRUN_TRY(inner->write(id, files));
  }
  return {};
}

Result<std::vector<std::string>> Checkout::edited_submodules(const TreeListing& listing) const {
  std::vector<std::string> edited;
  for (const TreeListing::Entry& entry : listing.entries()) {
    if (entry.kind != TreeListing::Kind::submodule || list_folder(tree_ / entry.path).empty()) continue;
    const auto inner = TGRUN_TRY(submodule(entry.path));
    if (!inner || !TGRUN_TRY(inner->git_.run({"ls-files", "-m", "-o", "--exclude-standard"})).empty())
      edited.emplace_back(entry.path);
  }
  return edited;
}

}  // namespace tgrun
