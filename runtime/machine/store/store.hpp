#pragma once

#include <optional>
#include <vector>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/store/storage.hpp"

namespace tgrun {

/// A run as the first line of its log describes it, and where it has moved to since.
struct RunEntry {
  RunFolder folder;
  Origin origin;
  Timestamp created;
  std::optional<Error> damage;  ///< Of that line. The origin is then a guess, or empty.
  std::vector<Variable> inputs;
};

/// The runs in a storage.
class Store : public Storage {
 public:
  using Storage::Storage;
  explicit Store(Storage storage) : Storage(std::move(storage)) {}

  [[nodiscard]] static Result<Store> of_user();

  [[nodiscard]] Path runs() const { return home() / "runs"; }
  [[nodiscard]] Path slot_pools() const { return RunFolder(runs() / "any").slot_pools(); }
  [[nodiscard]] std::vector<RunFolder> folders() const;

  /// Newest first. A run that was killed before its first line is not listed.
  [[nodiscard]] std::vector<RunEntry> list() const;

  /// The run whose id is or starts with `prefix`.
  [[nodiscard]] Result<RunFolder> find(std::string_view prefix) const;

  /// The newest run that was started in `directory` or works there.
  [[nodiscard]] Result<RunFolder> latest_of(const Path& directory) const;

  /// Creates the store if need be, and keeps other engines from choosing a run until the result is dropped.
  [[nodiscard]] Result<Descriptor> lock_catalog() const;

  [[nodiscard]] Result<RunFolder> create(const RunId& id) const;
};

/// After `run_moved` is in the log, so that a list of runs still reads only first lines.
[[nodiscard]] Result<> note_move(const RunFolder& folder, const Origin& origin);

/// A run's state for a reader, while the run is live or after it.
[[nodiscard]] Result<RunState> read_run(const RunFolder& folder);

/// A log does not say whether its engine still lives; the lock beside it does.
[[nodiscard]] RunStatus true_status(const RunState& state, bool engine_lives);

}  // namespace tgrun
