#include "runtime/machine/workspace/checkout.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/index_splice.hpp"
#include "runtime/machine/workspace/workers_git.hpp"

namespace tgrun {
namespace {

/// Another process, or a person, may have been at a slot that this one has not settled itself.
std::string_view name_of_this_engine() {
  static const std::string name =
      fmt::format("{}@{}", ::getpid(), std::chrono::system_clock::now().time_since_epoch().count());
  return name;
}

std::string digest_of(std::string_view text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

}  // namespace

Checkout::Checkout(const Source& source, const Path& slot, std::string prefix, std::string commit)
    : source_(&source),
      prefix_(std::move(prefix)),
      head_(std::move(commit)),
      commit_(head_ == source.head ? source.with_uncommitted : head_),
      tree_((slot / "tree" / prefix_).parent_path()),
      index_(slot / ("index-" + digest_of(prefix_))),
      stamps_file_(slot / ("stamps-" + digest_of(prefix_))),
      git_(source.repository.engine().with_tree(tree_).with("GIT_INDEX_FILE", index_)) {
  // Left by an engine that was killed.
  for (const char* suffix : {".lock", ".named", ".named.lock"}) ::unlink((index_.native() + suffix).c_str());
}

Result<std::vector<Checkout>> Checkout::open_all(const Source& source, const Path& slot,
                                                 const std::string& commit) {
  std::vector<Checkout> all;
  all.push_back(Checkout(source, slot, "", commit));
  for (std::size_t next = 0; next < all.size(); ++next) {
    TGRUN_TRY(all[next].load());
    const auto& known = all[next].source_->submodules;
    for (const TreeListing::Entry& entry : all[next].listing().submodules()) {
      if (const auto inner = known.find(entry.path); inner != known.end())
        all.push_back(
            Checkout(inner->second, slot, all[next].prefix_ + inner->first + '/', std::string(entry.id)));
    }
  }
  return all;
}

/// The file holds a line with the commit, the conversions and who has settled it, and then the stamps.
Result<> Checkout::load() {
  const auto listing = TGRUN_TRY(repository().listing_of(commit_));
  std::string conversions = fmt::format("{} {} {}", repository().lfs_storage().native(),
                                        source_->lfs_files_lacking, repository().attributes());
  for (const TreeListing::Entry& file : listing->attribute_files())
    conversions.append(file.id).append(file.path);
  conversions_ = digest_of(conversions);

  const std::string text = read_file(stamps_file_).value_or("");
  std::string_view rest = text;
  const std::string earlier(take_until(rest, ' '));
  const bool is_usable = take_until(rest, ' ') == conversions_;
  is_settled_ = take_until(rest, '\n') == name_of_this_engine();
  // The earlier commit may have gone with its run.
  const auto earlier_listing = is_usable ? repository().listing_of(earlier).value_or(nullptr) : nullptr;
  stamps_ = earlier_listing ? TreeStamps(earlier_listing, rest) : TreeStamps(listing);
  if (earlier_listing) outdated_in_index_ = stamps_.move_to(listing);
  return {};
}

Result<> Checkout::save(bool is_settled) const {
  ::unlink(stamps_file_.c_str());  // ext4 would write a replaced file through at once.
  return write_file(stamps_file_, fmt::format("{} {} {}\n{}", commit_, conversions_,
                                              is_settled ? name_of_this_engine() : "", stamps_.bytes()));
}

Result<> Checkout::settle() const {
  return outdated_in_index_ && outdated_in_index_->empty() ? save(true) : Result<>();
}

Differences Checkout::compare() {
  Differences differences = stamps_.compare(tree_, !std::exchange(is_settled_, false));
  std::erase_if(differences.unlisted, [&](const Unlisted& found) {
    const std::string_view folder = std::string_view(found.path).substr(0, found.path.rfind('/') + 1);
    const std::string_view name = trim(folder, "/");
    return source_->submodules.contains(name) && listing().kind_of(name) == TreeListing::Kind::submodule;
  });
  return differences;
}

void Checkout::outdate_changes_since(const std::string& other) {
  const auto changed = repository().changed_paths(other, commit_);
  if (!changed) stamps_.forget_all();
  for (const std::string& path : changed.value_or(PathSet())) stamps_.forget(path);
}

Result<> Checkout::write_files(const Differences& differences) {
  // git holds each entry of the index against each path that it is given.
  constexpr std::size_t max_named = 50;
  named_.clear();
  PathSet paths;
  if (outdated_in_index_) paths.insert(outdated_in_index_->begin(), outdated_in_index_->end());
  for (const TreeListing::Entry* file : differences.files) {
    ::unlink((tree_ / file->path).c_str());  // Or git might take it for unchanged.
    if (paths.size() <= max_named) paths.emplace(file->path);
  }
  if (outdated_in_index_ && paths.empty()) return {};
  ::unlink(stamps_file_.c_str());
  if (!outdated_in_index_) ::unlink(index_.c_str());
  if (outdated_in_index_ && paths.size() <= max_named) {
    named_ = std::move(paths);
    return write_named();
  }
  TGRUN_TRY(git_.run({"read-tree", "--reset", "-u", commit_}));
  return {};
}

/// git gets an empty index for that, since any change to the real one costs it as much as the whole tree.
Result<> Checkout::write_named() const {
  std::vector<std::string> present;
  for (const std::string& path : named_) {
    const TreeListing::Kind kind = listing().kind_of(path);
    if (kind == TreeListing::Kind::file || kind == TreeListing::Kind::submodule) present.push_back(path);
    if (kind == TreeListing::Kind::absent && exists_below(tree_, path)) ::unlink((tree_ / path).c_str());
  }
  if (present.empty()) return {};
  TGRUN_TRY(git_.with("GIT_INDEX_FILE", index_of_named())
                .with("GIT_LITERAL_PATHSPECS", "1")
                .run({"restore", "--staged", "--worktree", "--source", commit_, "--pathspec-from-file=-",
                      "--pathspec-file-nul"},
                     each_with_a_zero(present)));
  return {};
}

Result<> Checkout::write(const Differences& differences) {
  if (!differences.shut.empty())
    return cannot_go_on("cannot read " + (tree_ / differences.shut.front()).native());
  TGRUN_TRY(make_private_folder(tree_));
  TGRUN_TRY(write_files(differences));
  outdated_in_index_.emplace();
  return stamps_.renew(tree_, differences);
}

Result<> Checkout::renew_git() const {
  const TemporaryFile news(index_of_named());
  if (!named_.empty() && !splice_index(index_, named_, news.path(), repository().id_bytes())) {
    TGRUN_TRY(remove_tree(index_));  // A loss of power may have damaged it.
    TGRUN_TRY(git_.run({"read-tree", commit_}));
  }
  TGRUN_TRY(lend_git(repository(), tree_, head_, index_));
  return save(false);
}

}  // namespace tgrun
