#pragma once

#include "actors/engine/engine_core.hpp"
#include "runtime/attempt/steps/check.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// A run in worktree isolation with its repository, for a call that works on its result. It may be live.
struct RunRepository {
  RunFolder folder;
  RunState state;
  std::unique_ptr<TemporaryFile> scratch;
  Repository repository;

  [[nodiscard]] static Result<RunRepository> open(const RunId& run, const EngineCore& engine);

  /// Whether it was applied, delivered or merged by hand. So is work that changes nothing.
  [[nodiscard]] Result<bool> is_work_taken() const;

  /// As `Engine::history`. Under a `ref` of the caller's, the work does not count as taken.
  [[nodiscard]] Result<DeliveredHistory> history(const std::vector<std::string>& tasks,
                                                 std::string ref = {}) const;
  /// One whose slots no run has used. It must not outlive this.
  [[nodiscard]] Result<RunGate> fresh_gate(const EngineCore& engine, const std::string& base) const;
};

}  // namespace tgrun
