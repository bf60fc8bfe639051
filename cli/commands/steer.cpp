#include "cli/commands/commands.hpp"
#include "cli/steering.hpp"

namespace tgrun::cli {
namespace {

Argument required_task(Steering& steering, const char* help) {
  return {.names = "TASK", .target = &steering.task, .help = help, .required = true};
}

}  // namespace

std::unique_ptr<Command> cancel_command() {
  return std::make_unique<SteeringCommand>(Steering::Verb::cancel, [](Steering& steering) {
    return Arguments{{"TASK", &steering.task, "A task that has not ended (default: the whole run)"}};
  });
}

std::unique_ptr<Command> pause_command() {
  return std::make_unique<SteeringCommand>(Steering::Verb::pause,
                                           [](Steering& /*steering*/) { return Arguments(); });
}

std::unique_ptr<Command> skip_command() {
  return std::make_unique<SteeringCommand>(Steering::Verb::skip, [](Steering& steering) {
    return Arguments{required_task(steering, "A task that is not done")};
  });
}

std::unique_ptr<Command> approve_command() {
  return std::make_unique<SteeringCommand>(Steering::Verb::approve, [](Steering& steering) {
    return Arguments{required_task(steering, "A task that waits for approval")};
  });
}

std::unique_ptr<Command> reject_command() {
  return std::make_unique<SteeringCommand>(Steering::Verb::reject, [](Steering& steering) {
    return Arguments{required_task(steering, "A task that waits for approval"),
                     {"--why", &steering.text, "What is wrong; the next attempt is told this", "TEXT", true}};
  });
}

}  // namespace tgrun::cli
