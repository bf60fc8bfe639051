#include "runtime/machine/workspace/tree_listing.hpp"

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

Result<TreeListing> TreeListing::of(const Git& git, const std::string& commit) {
  TreeListing listing;
  listing.text_ =
      std::make_unique<std::string>(TGRUN_TRY(git.run({"ls-tree", "-r", "-t", "-z", "--full-tree", commit})));
  const auto lines = split(*listing.text_, '\0');
  listing.kinds_.reserve(lines.size());
  for (std::string_view line : lines) {
    take_until(line, ' ');
    const std::string_view type = take_until(line, ' ');
    const std::string_view id = take_until(line, '\t');
    const Kind other = type == "tree" ? Kind::folder : Kind::submodule;
    listing.entries_.push_back({type == "blob" ? Kind::file : other, id, line});
    listing.kinds_[line] = listing.entries_.back().kind;
  }
  return listing;
}

TreeListing::Kind TreeListing::kind_of(std::string_view path) const {
  const auto found = kinds_.find(path);
  return found == kinds_.end() ? Kind::absent : found->second;
}

}  // namespace tgrun
