#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "messages/error.hpp"
#include "messages/path.hpp"
#include "runtime/machine/workspace/checkout.hpp"
#include "runtime/machine/workspace/git.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// What a `setup` has done to tracked files. Steps find those files as it left them, and no commit does.
///
/// A folder has each file as it was `before/` and `after/`, and their `list`. A removed one has no after.
class SetupEdits {
 public:
  struct Edit {
    std::string path;
    std::string id;  ///< Of the blob that the setup found.
  };

  /// None if the folder has no list.
  [[nodiscard]] static SetupEdits load(Path folder);
  /// Right after the setup: copies the files that it touched into a new folder. Lock files are left out,
  /// since package managers rewrite them unasked.
  [[nodiscard]] static Result<SetupEdits> set_aside(std::span<Checkout> checkouts, Path folder);
  /// Once `tree` has the commit's files again: keeps those that differ.
  [[nodiscard]] Result<> compare_with(const Path& tree);

  [[nodiscard]] const std::vector<Edit>& all() const { return edits_; }
  /// Those of `paths`, in a new folder. `copy` makes a file of `after/`.
  [[nodiscard]] Result<SetupEdits> select(
      const PathSet& paths, Path folder, const std::function<Result<>(const Path&, const Path&)>& copy) const;

  [[nodiscard]] Result<> put_into(const Path& tree) const;
  /// A step's own changes to such a file stay. If they are in the same lines, so does the setup's.
  [[nodiscard]] Result<> take_out_of(const Path& tree, const Git& git) const;

 private:
  explicit SetupEdits(Path folder) : folder_(std::move(folder)) {}
  [[nodiscard]] Path before(const Edit& edit) const { return folder_ / "before" / edit.path; }
  [[nodiscard]] Path after(const Edit& edit) const { return folder_ / "after" / edit.path; }
  [[nodiscard]] Result<> save() const;

  Path folder_;
  std::vector<Edit> edits_;
};

}  // namespace tgrun
