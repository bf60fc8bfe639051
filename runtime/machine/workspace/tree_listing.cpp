#include "runtime/machine/workspace/tree_listing.hpp"

#include <algorithm>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/object_id.hpp"

namespace tgrun {
namespace {

/// `path` lies in `text`, where a folder's gets its slash in the place of the byte that ends it.
TreeListing::Entry entry_in(std::string& text, std::string_view mode, std::string_view id,
                            std::string_view path) {
  using enum TreeListing::Kind;
  TreeListing::Entry entry{.kind = file,
                           .depth = static_cast<std::uint16_t>(std::ranges::count(path, '/')),
                           .mode = mode,
                           .id = id,
                           .path = path};
  if (mode == "000000") entry.kind = absent;
  if (mode == "160000") entry.kind = submodule;
  if (mode == "040000") {
    entry.kind = folder;
    text[static_cast<std::size_t>(path.end() - text.data())] = '/';
  }
  entry.holds_attributes =
      entry.kind == file && (path == ".gitattributes" || path.ends_with("/.gitattributes"));
  return entry;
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
  if (entry.holds_attributes) attribute_files_.push_back(entry);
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

std::string ListingCache::parent_of(const std::string& commit) {
  const std::scoped_lock lock(mutex_);
  return parents_.contains(commit) ? parents_[commit] : "";
}

std::string ListingCache::tree_of(const std::string& commit) {
  const std::scoped_lock lock(mutex_);
  return trees_.contains(commit) ? trees_[commit] : "";
}

std::string ListingCache::name_of(const std::string& commit) {
  const std::string tree = tree_of(commit);
  return tree.empty() ? commit : tree;
}

Result<std::string> ListingCache::difference(const Git& git, const std::string& from, const std::string& to) {
  constexpr std::size_t max_kept_bytes = 1 << 20;
  const std::string name = name_of(from) + ' ' + name_of(to);
  if (auto known = differences_.find(name)) return std::move(*known);
  std::string text = TGRUN_TRY(
      git.run({"diff-tree", "-r", "-t", "-z", "--no-renames", "--ignore-submodules=none", from, to}));
  // Any name but an id may mean another tree the next time.
  if (is_object_id(from) && is_object_id(to) && text.size() <= max_kept_bytes) differences_.put(name, text);
  return text;
}

ListingCache::NamedListing ListingCache::nearest_to(const std::string& name,
                                                    const std::string& parents_name) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = std::ranges::find(recent_, name, &NamedListing::first); known != recent_.end()) {
    std::rotate(known, known + 1, recent_.end());
    return recent_.back();
  }
  if (const auto parent = std::ranges::find(recent_, parents_name, &NamedListing::first);
      parent != recent_.end())
    return *parent;
  return recent_.empty() ? NamedListing() : recent_.back();
}

Result<ListingCache::Listing> ListingCache::get(const Git& git, const std::string& commit) {
  constexpr std::size_t max_kept = 8;
  constexpr std::size_t max_texts = 1000;
  const std::string name = name_of(commit);
  auto [other, listing] = nearest_to(name, name_of(parent_of(commit)));
  if (listing && other == name) return listing;

  // The other commit may be one that `git gc` has removed since.
  auto changes = listing && listing->texts_.size() < max_texts
                     ? difference(git, other, commit)
                     : bad_input("there is no listing to go on from");
  if (!changes) {
    listing = std::make_shared<TreeListing>(TGRUN_TRY(TreeListing::of(git, commit)));
  } else if (!changes->empty()) {
    listing = std::make_shared<TreeListing>(listing->after(std::move(*changes)));
  }
  const std::scoped_lock lock(mutex_);
  if (recent_.size() == max_kept) recent_.erase(recent_.begin());
  return recent_.emplace_back(name, std::move(listing)).second;
}

}  // namespace tgrun
