#include "runtime/machine/workspace/tree_edit.hpp"

#include <random>

#include <gtest/gtest.h>

#include "runtime/machine/process/keeper_pool.hpp"
#include "runtime/machine/workspace/index_splice.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

std::vector<std::string> lines_of_listing(const TreeListing& listing) {
  std::vector<std::string> lines;
  for (const TreeListing::Entry& entry : listing.entries())
    lines.push_back(std::string(entry.mode).append(entry.id).append(entry.key()));
  return lines;
}

/// The names sort on both sides of a slash, and each is a file at one time and a folder at another.
std::string random_path(std::mt19937& chance) {
  const std::array<std::string, 5> names{"a", "a.b", "a0", "a-", "\xC3\xA9"};
  std::string path = names.at(chance() % names.size());
  while (chance() % 2 == 0) path += '/' + names.at(chance() % names.size());
  return path;
}

void compare_with_gits_own_index(std::string_view object_format, int rounds) {
  const Scratch scratch;
  const auto pool = must(KeeperPool::create());
  must(make_git_dir(scratch / "git", object_format));
  const Git git = Git(*pool, scratch.root(), {}).in_private(scratch / "git");
  const std::string blob = must(git.line({"hash-object", "-w", "--stdin"}, "text"));
  std::string tree = must(git.line({"write-tree"}));
  const std::size_t id_bytes = blob.size() / 2;
  ListingCache cache;
  std::mt19937 chance(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure has to come again.

  for (int round = 0; round < rounds; ++round) {
    const auto listing = must(cache.get(git, tree));
    ASSERT_EQ(lines_of_listing(*listing), lines_of_listing(must(TreeListing::of(git, tree))));
    Leaves leaves;
    for (const TreeListing::Entry& entry : listing->entries()) {
      ASSERT_EQ(listing->find(entry.path), &entry);
      if (entry.kind != TreeListing::Kind::folder && chance() % 8 == 0)
        leaves[std::string(entry.path)] = {"000000", blob};
    }
    const std::array<std::string, 4> modes{"100644", "100755", "120000", "160000"};
    const std::string& mode = modes.at(chance() % modes.size());
    leaves[random_path(chance)] = {mode, mode == "160000" ? std::string(blob.size(), '1') : blob};
    must(add_to_index(git, leaves));
    // First, so that git goes on to read the objects that this has written.
    tree = must(edit_tree(git, *listing, leaves, id_bytes));
    ASSERT_EQ(must(git.line({"write-tree"})), tree) << "in round " << round;

    std::string staged;
    for (const auto& [path, leaf] : must(leaves_in_index(scratch / "git/index", id_bytes)))
      staged += leaf.mode + ' ' + leaf.id + " 0\t" + path + '\0';
    ASSERT_EQ(staged, must(git.run({"ls-files", "-z", "--stage"})));
  }
  must(git.run({"fsck", "--strict"}));
}

TEST(TreeEdit, EditsAndListingsAgreeWithGitsOwnIndex) {
  compare_with_gits_own_index("sha1", 60);
  compare_with_gits_own_index("sha256", 10);
}

}  // namespace
}  // namespace tgrun::testing
