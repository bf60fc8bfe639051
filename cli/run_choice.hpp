#pragma once

#include "cli/command.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {

struct ChosenRun {
  RunFolder folder;
  RunState state;

  [[nodiscard]] static Result<ChosenRun> read(const RunFolder& folder) {
    auto state = TGRUN_TRY(read_run(folder));
    return ChosenRun{folder, std::move(state)};
  }
};

/// The run whose id starts with `prefix`, or with none, the latest of this directory. If its repository has
/// been moved here, it follows first.
[[nodiscard]] Result<RunFolder> find_run(const std::string& prefix);

/// The run that a command is about: the one named with --run, or the latest of this directory.
class RunChoice {
 public:
  RunChoice() = default;
  explicit RunChoice(RunId run) : prefix_(std::move(run)) {}

  [[nodiscard]] Argument argument() {
    return {"--run", &prefix_, "A run's id, or a unique prefix (default: the latest run of this directory)",
            "ID"};
  }

  [[nodiscard]] bool is_named() const { return !prefix_.empty(); }

  [[nodiscard]] Result<RunFolder> folder() const { return find_run(prefix_); }

  [[nodiscard]] Result<ChosenRun> read() const { return ChosenRun::read(TGRUN_TRY(folder())); }

 private:
  std::string prefix_;
};

}  // namespace tgrun::cli
