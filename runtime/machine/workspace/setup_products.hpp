#pragma once

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/machine/process/launcher.hpp"

namespace tgrun {

/// What one run of a `setup` has made, kept where no step can write.
///
/// A slot gets it as copies, or as the lower layer of an overlay mount. A file that holds the path of the
/// slot in which it was made, as a virtualenv's scripts do, is always copied, with the other slot's name in
/// that place. All slots have names of one length, so that is safe in a binary file too.
class SetupProducts {
 public:
  struct Product {
    std::string path;
    bool is_folder = false;
    bool names_its_slot = false;
    bool is_large = false;        ///< It is a large folder, or lies in one.
    bool can_be_mounted = false;  ///< It lies in one, and neither it nor anything in it names its slot.
  };

  /// Those of this key in `store`. If they are not made, it is the caller's turn to make them, and all others
  /// wait here meanwhile. They stay for as long as the result lives.
  [[nodiscard]] static Result<SetupProducts> claim(const Path& store, const std::string& key,
                                                   const StopTokens& stop);

  [[nodiscard]] bool are_made() const { return !id_.empty(); }
  /// No other products have it. Empty until they are made.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const std::string& commit() const { return commit_; }  ///< That the setup ran on.
  /// The lower layer. The small products lie apart, since no folder that holds a part of it can be renamed.
  [[nodiscard]] Path large_files() const { return folder_ / "large"; }
  /// The folder of its SetupEdits.
  [[nodiscard]] Path edits() const { return folder_ / "edits"; }
  /// A folder comes before what it holds.
  [[nodiscard]] const std::vector<Product>& all() const { return products_; }

  /// Moves them out of a slot's tree. Of the store's other products, those used last stay, up to `others`.
  /// `edits` is a folder of SetupEdits, or empty.
  [[nodiscard]] Result<> take(const Path& tree, std::vector<Product> products, const std::string& commit,
                              std::size_t others, const Path& edits = {});

  /// Into the tree of a slot, which has the folder above it.
  [[nodiscard]] Result<> copy(const Product& product, const Path& tree) const;

  /// Any other file of the setup's, for the slot of `tree`.
  [[nodiscard]] Result<> copy_edited(const Path& source, const Path& target, const Path& tree) const;

 private:
  [[nodiscard]] Result<> copy_with_name(const Path& source, const Path& target, const Path& tree) const;
  [[nodiscard]] Path place_of(const Product& product) const;
  void load();
  [[nodiscard]] Result<> save() const;

  Path folder_;
  Descriptor lock_;
  std::string id_;
  std::string commit_;
  std::string origin_;  ///< The end of the path of the slot that they were made in.
  std::vector<Product> products_;
};

}  // namespace tgrun
