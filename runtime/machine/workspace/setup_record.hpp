#pragma once

#include <map>
#include <string>

#include "messages/plan.hpp"
#include "runtime/machine/workspace/tree_listing.hpp"

namespace tgrun {

/// What `setup` left in a slot, file by file. A reset keeps exactly that, so nothing that a later step adds
/// to node_modules or a virtualenv survives, and a change to one of its files makes the setup run again.
class SetupRecord {
 public:
  /// Names the command and the inputs as this commit holds them. `prefix` is that of the working directory.
  [[nodiscard]] static std::string key_for(const Setup& setup, const TreeListing& listing,
                                           std::string_view prefix);

  /// Empty if the file is missing, or is for another key.
  [[nodiscard]] static SetupRecord load(const Path& file, const std::string& key);
  [[nodiscard]] Result<> save(const Path& file, const std::string& key) const;

  [[nodiscard]] bool is_current() const { return is_current_; }
  [[nodiscard]] std::size_t size() const { return stamps_.size(); }
  [[nodiscard]] bool knows(const std::string& path) const { return stamps_.contains(path); }

  void add(const Path& tree, const std::string& path);
  [[nodiscard]] bool is_untouched(const Path& tree, const std::string& path) const;

  /// Its paths that lie in no other.
  [[nodiscard]] std::vector<std::string> roots() const;

 private:
  std::map<std::string, std::string> stamps_;
  bool is_current_ = false;
};

}  // namespace tgrun
