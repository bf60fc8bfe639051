#include "cli/commands/commands.hpp"
#include "cli/steering.hpp"

namespace tgrun::cli {
namespace {

Arguments arguments_for(Steering& steering) {
  const Argument waiting = required("TASK", &steering.task, "A task that waits for approval");
  switch (steering.verb) {
    case Steering::Verb::cancel:
      return {{"TASK", &steering.task, "A task that has not ended (default: the whole run)"}};
    case Steering::Verb::skip: return {required("TASK", &steering.task, "A task that is not done")};
    case Steering::Verb::approve: return {waiting};
    case Steering::Verb::reject:
      return {waiting,
              required("--why", &steering.text, "What is wrong; the next attempt is told this", "TEXT")};
    default: return {};
  }
}

/// A verb that is one steering, with its task and text taken straight from the arguments.
template <Steering::Verb verb>
Result<int> steering_command(Invocation& call) {
  Steering steering{verb};
  RunChoice choice;
  TGRUN_TRY(call.parse(arguments_for(steering) + Arguments{choice.argument(), call.json_flag()}));
  return steer(TGRUN_TRY(choice.folder()), steering, call.wants_json());
}

}  // namespace

const Verb cancel_verb{"cancel", "Stop a live run, or one task and its processes",
                       steering_command<Steering::Verb::cancel>};
const Verb pause_verb{"pause", "Let running steps finish, and start no other",
                      steering_command<Steering::Verb::pause>};
const Verb skip_verb{"skip", "Set a task aside, and all that depends on it",
                     steering_command<Steering::Verb::skip>};
const Verb approve_verb{"approve", "Let a task that waits for you go on",
                        steering_command<Steering::Verb::approve>};
const Verb reject_verb{"reject", "Send a task that waits for you back, with the reason",
                       steering_command<Steering::Verb::reject>};

}  // namespace tgrun::cli
