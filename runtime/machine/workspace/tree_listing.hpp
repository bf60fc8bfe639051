#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runtime/machine/workspace/git.hpp"

namespace tgrun {

/// Every path of a commit, folders included.
class TreeListing {
 public:
  enum class Kind : std::uint8_t { absent, file, folder, submodule };

  struct Entry {
    Kind kind = Kind::absent;
    std::string_view id;
    std::string_view path;
  };

  [[nodiscard]] static Result<TreeListing> of(const Git& git, const std::string& commit);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] Kind kind_of(std::string_view path) const;

 private:
  std::unique_ptr<const std::string> text_;  ///< What the views point into.
  std::vector<Entry> entries_;
  std::unordered_map<std::string_view, Kind> kinds_;
};

}  // namespace tgrun
