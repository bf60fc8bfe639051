#pragma once

#include <string>

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// Signs commits as the user's `git commit` would.
///
/// A signature differs each time, and may cost the touch of a key. So `record` has a line for each commit
/// that was signed, with its id before and after, and none is signed twice.
class Signer {
 public:
  [[nodiscard]] static Result<Signer> open(const Repository& repository, Path record);

  /// `user` is the user's git with the commit's names and dates. Gives the id, with or without a signature.
  [[nodiscard]] Result<std::string> commit(const Git& user, Git::Args tree_and_parent,
                                           const std::string& message) const;

  [[nodiscard]] bool signs() const { return signs_; }

 private:
  bool signs_ = false;
  Path record_;
  std::string known_;
};

}  // namespace tgrun
