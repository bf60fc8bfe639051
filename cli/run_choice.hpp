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

/// The run that a command is about: the one named with --run, or the latest of this directory.
class RunChoice {
 public:
  [[nodiscard]] Argument argument() {
    return {"--run", &prefix_, "A run's id, or a unique prefix (default: the latest run of this directory)",
            "ID"};
  }

  [[nodiscard]] bool is_named() const { return !prefix_.empty(); }

  [[nodiscard]] Result<RunFolder> folder() const {
    const Store store = TGRUN_TRY(Store::of_user());
    return prefix_.empty() ? store.latest_of(std::filesystem::current_path()) : store.find(prefix_);
  }

  [[nodiscard]] Result<ChosenRun> read() const { return ChosenRun::read(TGRUN_TRY(folder())); }

 private:
  std::string prefix_;
};

}  // namespace tgrun::cli
