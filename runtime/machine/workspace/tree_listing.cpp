#include "runtime/machine/workspace/tree_listing.hpp"

#include <algorithm>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

/// `path` lies in `text`, where a folder's gets its slash in the place of the byte that ends it.
TreeListing::Entry entry_in(std::string& text, std::string_view mode, std::string_view id,
                            std::string_view path) {
  using enum TreeListing::Kind;
  if (mode == "000000") return {absent, mode, id, path};
  if (mode != "040000") return {mode == "160000" ? submodule : file, mode, id, path};
  text[static_cast<std::size_t>(path.end() - text.data())] = '/';
  return {folder, mode, id, path};
}

}  // namespace

Result<TreeListing> TreeListing::of(const Git& git, const std::string& commit) {
  const auto text =
      std::make_shared<std::string>(TGRUN_TRY(git.run({"ls-tree", "-r", "-t", "-z", "--full-tree", commit})));
  TreeListing listing;
  listing.texts_.push_back(text);
  listing.entries_.reserve(static_cast<std::size_t>(std::ranges::count(*text, '\0')));
  for (std::string_view rest = *text; !rest.empty();) {
    const std::string_view mode = take_until(rest, ' ');
    take_until(rest, ' ');
    const std::string_view id = take_until(rest, '\t');
    listing.add(entry_in(*text, mode, id, take_until(rest, '\0')));
  }
  return listing;
}

TreeListing TreeListing::after(std::string changes) const {
  const auto text = std::make_shared<std::string>(std::move(changes));
  TreeListing next;
  next.texts_ = texts_;
  next.texts_.push_back(text);
  next.entries_.reserve(entries_.size() + static_cast<std::size_t>(std::ranges::count(*text, ':')));
  auto unseen = entries_.begin();
  const auto keep_until = [&](auto end) {
    for (; unseen < end; ++unseen) next.add(*unseen);
  };
  for (std::string_view rest = *text; consume(rest, ":");) {
    const auto facts = split(take_until(rest, '\0'), ' ');
    const std::string_view path = take_until(rest, '\0');
    const Entry before = entry_in(*text, facts.at(0), facts.at(2), path);
    const Entry now = entry_in(*text, facts.at(1), facts.at(3), path);
    keep_until(first_from((before.kind == Kind::absent ? now : before).key()));
    if (before.kind != Kind::absent) ++unseen;
    if (now.kind != Kind::absent) next.add(now);
  }
  keep_until(entries_.end());
  return next;
}

void TreeListing::add(const Entry& entry) {
  entries_.push_back(entry);
  if (entry.kind == Kind::submodule) submodules_.push_back(entry);
}

std::vector<TreeListing::Entry>::const_iterator TreeListing::first_from(std::string_view key) const {
  return std::ranges::lower_bound(entries_, key, {}, &Entry::key);
}

const TreeListing::Entry* TreeListing::find(std::string_view path) const {
  auto found = first_from(path);
  if (found != entries_.end() && found->path != path) found = first_from(std::string(path) + '/');
  return found != entries_.end() && found->path == path ? &*found : nullptr;
}

TreeListing::Kind TreeListing::kind_of(std::string_view path) const {
  const Entry* entry = find(path);
  return entry == nullptr ? Kind::absent : entry->kind;
}

std::vector<const TreeListing::Entry*> TreeListing::children_of(std::string_view folder) const {
  std::vector<const Entry*> children;
  auto next = std::ranges::upper_bound(entries_, folder, {}, &Entry::key);
  while (next != entries_.end() && next->path.starts_with(folder)) {
    children.push_back(&*next);
    // In ASCII a zero follows the slash.
    next = next->kind == Kind::folder ? first_from(std::string(next->path) + '0') : next + 1;
  }
  return children;
}

std::vector<const TreeListing::Entry*> TreeListing::files_named(std::string_view name) const {
  std::vector<const Entry*> files;
  for (const Entry& entry : entries_) {
    const std::string_view path = entry.path;
    const bool has_name = path.size() > name.size()
                              ? path[path.size() - name.size() - 1] == '/' && path.ends_with(name)
                              : path == name;
    if (has_name && entry.kind == Kind::file) files.push_back(&entry);
  }
  return files;
}

void ListingCache::note_tree(const std::string& commit, const std::string& tree) {
  const std::scoped_lock lock(mutex_);
  trees_[commit] = tree;
  for (auto& [name, listing] : recent_) {
    if (name == commit) name = tree;
  }
}

void ListingCache::note_parent(const std::string& commit, const std::string& parent) {
  const std::scoped_lock lock(mutex_);
  parents_[commit] = parent;
}

bool ListingCache::is_noted_parent(const std::string& parent, const std::string& commit) {
  const std::scoped_lock lock(mutex_);
  const auto found = parents_.find(commit);
  return found != parents_.end() && found->second == parent;
}

std::string ListingCache::tree_of(const std::string& commit) {
  const std::scoped_lock lock(mutex_);
  return trees_.contains(commit) ? trees_[commit] : "";
}

Result<ListingCache::Listing> ListingCache::get(const Git& git, const std::string& commit) {
  constexpr std::size_t max_kept = 8;
  constexpr std::size_t max_texts = 1000;
  std::unique_lock lock(mutex_);
  const std::string name = trees_.contains(commit) ? trees_[commit] : commit;
  if (const auto known = std::ranges::find(recent_, name, &decltype(recent_)::value_type::first);
      known != recent_.end()) {
    std::rotate(known, known + 1, recent_.end());
    return recent_.back().second;
  }
  auto [last, listing] = recent_.empty() ? decltype(recent_)::value_type() : recent_.back();
  lock.unlock();

  // The last commit may be one that `git gc` has removed since.
  auto changes =
      listing && listing->texts_.size() < max_texts
          ? git.run({"diff-tree", "-r", "-t", "-z", "--no-renames", "--ignore-submodules=none", last, commit})
          : bad_input("there is no listing to go on from");
  if (!changes) {
    listing = std::make_shared<TreeListing>(TGRUN_TRY(TreeListing::of(git, commit)));
  } else if (!changes->empty()) {
    listing = std::make_shared<TreeListing>(listing->after(std::move(*changes)));
  }
  lock.lock();
  if (recent_.size() == max_kept) recent_.erase(recent_.begin());
  return recent_.emplace_back(name, std::move(listing)).second;
}

}  // namespace tgrun
