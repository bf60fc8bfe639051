#pragma once

#include <vector>

#include "messages/ids.hpp"
#include "messages/step_result.hpp"
#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"

namespace tgrun {

/// The kept slots and tool caches of one project, in `slots/<hash>/` of the store. Runs take turns with them
/// through file locks, so no two ever share a slot.
class SlotPool {
 public:
  /// An executor never writes to a slot or a cache that a check will use. A `setup` has only
  /// caches, which are leased as slots are.
  enum class Kind : std::uint8_t { work, check, setup };

  /// A file in a slot while an executor's work there is not yet under its ref.
  static constexpr std::string_view unsaved_work = "unsaved-work";

  struct Lease {
    Path folder;
    Descriptor lock;
  };

  /// Keeps the pool from being pruned for as long as the result lives.
  [[nodiscard]] static Result<SlotPool> open(const Path& pools, const Path& project);

  /// Removes the pools that no run has opened since `cutoff` and none is using, and says how many.
  [[nodiscard]] static Result<std::size_t> prune(const Path& pools, Timestamp cutoff,
                                                 bool spares_unsaved_work);

  [[nodiscard]] static Kind kind_for(Role role) { return role == Role::executor ? Kind::work : Kind::check; }
  [[nodiscard]] Path caches(Kind kind) const;
  /// Apart from those of other checks, whose output reaches workers.
  [[nodiscard]] Path holdout_caches() const { return root_ / "caches-holdout"; }

  /// What setups have made for all slots.
  [[nodiscard]] Path setups() const { return root_ / "setups"; }
  /// The submodules that the user has not initialised.
  [[nodiscard]] Path submodules() const { return root_ / "submodules"; }
  [[nodiscard]] Path task_name_note() const { return root_ / "task-name"; }

  /// The first free slot, which is a new one if all are taken.
  [[nodiscard]] Result<Lease> lease(Kind kind) const;

  /// All of this kind that exist and are free now.
  [[nodiscard]] std::vector<Lease> lease_all_free(Kind kind) const;

 private:
  SlotPool(Path root, Descriptor lock) : root_(std::move(root)), lock_(std::move(lock)) {}

  Path root_;
  Descriptor lock_;
};

}  // namespace tgrun
