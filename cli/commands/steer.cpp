#include "cli/commands/commands.hpp"
#include "cli/steering.hpp"

namespace tgrun::cli {
namespace {

/// A verb that is one steering, with its task and text taken straight from the arguments.
class SteeringCommand final : public Command {
 public:
  explicit SteeringCommand(Steering::Verb verb) : steering_{verb} {}

  Arguments arguments() override { return own_arguments() + Arguments{run_.argument(), json_flag()}; }
  Result<int> run() override { return steer(TGRUN_TRY(run_.folder()), steering_, wants_json()); }

 private:
  Arguments own_arguments() {
    const Argument waiting = required("TASK", &steering_.task, "A task that waits for approval");
    switch (steering_.verb) {
      case Steering::Verb::cancel:
        return {{"TASK", &steering_.task, "A task that has not ended (default: the whole run)"}};
      case Steering::Verb::skip: return {required("TASK", &steering_.task, "A task that is not done")};
      case Steering::Verb::approve: return {waiting};
      case Steering::Verb::reject:
        return {waiting,
                required("--why", &steering_.text, "What is wrong; the next attempt is told this", "TEXT")};
      default: return {};
    }
  }

  Steering steering_;
  RunChoice run_;
};

}  // namespace

const Verb cancel_verb{"cancel", "Stop a live run, or one task and its processes",
                       make_command<SteeringCommand, Steering::Verb::cancel>};
const Verb pause_verb{"pause", "Let running steps finish, and start no other",
                      make_command<SteeringCommand, Steering::Verb::pause>};
const Verb skip_verb{"skip", "Set a task aside, and all that depends on it",
                     make_command<SteeringCommand, Steering::Verb::skip>};
const Verb approve_verb{"approve", "Let a task that waits for you go on",
                        make_command<SteeringCommand, Steering::Verb::approve>};
const Verb reject_verb{"reject", "Send a task that waits for you back, with the reason",
                       make_command<SteeringCommand, Steering::Verb::reject>};

}  // namespace tgrun::cli
