#pragma once

#include <functional>
#include <future>

#include "messages/plan.hpp"
#include "runtime/machine/store/slot_pool.hpp"
#include "runtime/machine/workspace/own_changes.hpp"
#include "runtime/machine/workspace/setup_products.hpp"
#include "runtime/machine/workspace/setup_record.hpp"
#include "runtime/machine/workspace/staging.hpp"

namespace tgrun {

/// A kept checkout that steps take turns in: `tree/`, and beside it what only the engine touches.
///
/// It is no `git worktree`, which would give a worker a way into the user's .git. The tree has a small
/// repository of its own for the worker's git to use, which the engine makes anew each time and never runs.
class Slot {
 public:
  /// What an executor has done to the tree.
  struct Work {
    SlotContents contents;
    Parked parked;
    OwnChanges own;
    std::vector<std::string> messages;  ///< Of the commits that it has made, the oldest first.
  };

  /// What a tree has beside the files of its commit.
  struct Furnishing {
    const Setup& setup;
    const std::vector<std::string>& included;  ///< Files of the user's.
    std::string surroundings;                  ///< What the setup depends on outside the commit.
    Path shared_setups;
    /// Runs the setup in the tree, for all slots or for this one alone, and says whether it succeeded.
    std::function<Result<bool>(bool is_for_all)> run_setup;
    /// Whether the step can do with a mount for these large folders of the setup's.
    std::function<bool(const std::vector<std::string>&)> may_mount;
    /// Of the tracked files that the setup has edited, those that the step is to find so.
    std::function<Result<PathSet>(PathSet)> edits_to_keep;
    StopTokens stop;
  };

  Slot(const Source& source, SlotPool::Lease lease) : source_(&source), lease_(std::move(lease)) {}

  [[nodiscard]] Path tree() const { return lease_.folder / "tree"; }
  [[nodiscard]] Path file(std::string_view name) const { return lease_.folder / name; }
  /// May hold a `ServiceFileList`.
  [[nodiscard]] Path service_files() const { return file("service-files"); }
  /// Whether its last step ended while the services were starting, so that it holds no new work.
  [[nodiscard]] bool has_only_served() const;
  /// As `keep_files_in_doubt`, for those that the list names.
  [[nodiscard]] Result<std::string> keep_service_files(const Path& folder) const;

  [[nodiscard]] bool tracks(std::string_view path) const {
    return kind_of(path) != TreeListing::Kind::absent;
  }

  /// Leaves the commit's files, the furnishing, and nothing else.
  [[nodiscard]] Result<> reset(const std::string& commit, const Furnishing& furnishing);
  /// The tree's .git comes a moment after its files, so that a step's sandbox can be worked out meanwhile.
  [[nodiscard]] Result<> await_git() { return renewing_git_.valid() ? renewing_git_.get() : Result<>(); }

  /// What has to go before a step's command line for it to find all of that; often nothing.
  [[nodiscard]] const std::vector<std::string>& mount_command() const { return mount_command_; }

  /// Adds the folder's files where the commit has none. They are never committed.
  [[nodiscard]] Result<> add_products(const Path& folder);

  /// Puts the folder's files over those of the working directory, until `lift_overlay`.
  [[nodiscard]] Result<> overlay(const Path& folder, const Setup& setup);
  [[nodiscard]] Result<> lift_overlay();

  /// Copies a file of the engine's into the working directory. It is never committed.
  [[nodiscard]] Result<> take_in(const Path& source);

  /// Takes the files as they are for a checkout of `commit`, as a killed engine's executor left them.
  [[nodiscard]] Result<> take_over(const std::string& commit);

  /// Neither lets one of the `secrets`, or a private key, into the repository's objects.
  [[nodiscard]] Result<SlotContents> read_contents(const std::vector<std::string>& secrets,
                                                   std::string_view task = {});
  [[nodiscard]] Result<Work> read_work(const std::string& tip, const std::vector<std::string>& secrets,
                                       std::string_view task = {});

  /// Notes that no step has written since the reset or since the contents were read, and that none will. The
  /// next reset is then quicker.
  [[nodiscard]] Result<> settle();

 private:
  using Decide = std::function<Sweep(const std::string& path, bool is_folder)>;

  [[nodiscard]] const Repository& repository() const { return source_->repository; }
  [[nodiscard]] TreeListing::Kind kind_of(std::string_view path) const;
  [[nodiscard]] std::string_view id_of(std::string_view path) const;
  [[nodiscard]] Result<> claim_products(const Path& store, std::string key, const StopTokens& stop);
  [[nodiscard]] Result<> add_setups_edits(const Furnishing& furnishing);
  [[nodiscard]] bool is_kept(const Setup& setup, std::string_view path) const;
  [[nodiscard]] Result<> restore(const Decide& decide);
  [[nodiscard]] Result<> clear(const Setup& setup, SetupRecord& record);
  [[nodiscard]] Result<> run_setup(const Furnishing& furnishing, const std::string& key, bool is_for_all);
  [[nodiscard]] Result<> add_setups_products(const Furnishing& furnishing, SetupRecord& record);
  [[nodiscard]] Result<> add_included(const Furnishing& furnishing);
  void exclude(const std::vector<SetupProducts::Product>& products);
  [[nodiscard]] Result<> save_exclusions() const;

  const Source* source_;
  SlotPool::Lease lease_;
  std::vector<Checkout> checkouts_;  ///< The whole tree's, and then its submodules'.
  SetupProducts products_;
  std::vector<std::string> mount_command_;
  std::vector<std::string> never_committed_;
  std::vector<std::string> overlaid_;
  std::future<Result<>> renewing_git_;  // Last, since it uses the checkouts and the lease.
};

}  // namespace tgrun
