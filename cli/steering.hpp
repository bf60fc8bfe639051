#pragma once

#include "cli/run_choice.hpp"
#include "messages/steering.hpp"

namespace tgrun::cli {

/// Steers the run, live or stopped, and says what came of it.
[[nodiscard]] Result<int> steer(const RunFolder& folder, const Steering& steering, bool json);

/// The same without a word. True if the run is live.
[[nodiscard]] Result<bool> steer_silently(const RunFolder& folder, const Steering& steering);

/// The same for a live run only; false if it has stopped.
[[nodiscard]] Result<bool> steer_if_live(const RunFolder& folder, const Steering& steering, bool json);

/// A verb that is one steering, with its task and text taken straight from the arguments.
class SteeringCommand final : public Command {
 public:
  using Declare = Arguments (*)(Steering&);

  SteeringCommand(Steering::Verb verb, Declare declare) : steering_{verb}, declare_(declare) {}

  Arguments arguments() override {
    return declare_(steering_) + Arguments{run_.argument(), json_flag(json_)};
  }
  Result<int> run() override { return steer(TGRUN_TRY(run_.folder()), steering_, json_); }

 private:
  Steering steering_;
  Declare declare_;
  RunChoice run_;
  bool json_ = false;
};

}  // namespace tgrun::cli
