#pragma once

#include "actors/engine.hpp"
#include "cli/command.hpp"
#include "cli/run_choice.hpp"

namespace tgrun::cli {

/// What `run`, `resume` and `retry` share: their options, and driving a run to its end in the foreground.
class EngineSession {
 public:
  [[nodiscard]] Arguments arguments();

  /// Prints the run's progress and summary, and gives the exit status.
  [[nodiscard]] Result<int> drive(RunRequest request) const;

 private:
  [[nodiscard]] Result<EngineOptions> engine_options() const;
  [[nodiscard]] Subscriber subscriber() const;

  std::string jobs_;
  std::string budget_;
  std::vector<std::string> only_;
  std::string log_level_;
  std::string log_file_;
  bool fail_fast_ = false;
  bool allow_red_base_ = false;
  bool apply_ = false;
  bool quiet_ = false;
  bool json_ = false;
};

/// A request to go on with a run: under its plan file as it is now, or under the logged plan if there is no
/// file.
[[nodiscard]] Result<RunRequest> request_to_resume(const RunChoice& choice, const Staffing& picked);

}  // namespace tgrun::cli
