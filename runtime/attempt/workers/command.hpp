#pragma once

#include "runtime/attempt/workers/worker.hpp"

namespace tgrun {

/// Any shell command: its standard output is its report, and its exit status says whether it failed.
class CommandWorker final : public Worker {
 public:
  using Worker::Worker;

  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override;
  bool look_aside() override;
  void hear_end(const Ending& ending) override;

 private:
  Path usage_file_;
  std::string usage_text_;
  bool is_well_formed_ = true;
  std::optional<Duration> retry_after_;
};

}  // namespace tgrun
