#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>

#include "actors/engine/run_link.hpp"
#include "actors/job_queue.hpp"
#include "actors/services.hpp"
#include "runtime/attempt/steps/step.hpp"
#include "runtime/machine/process/worker_limit.hpp"
#include "runtime/machine/store/run_lock.hpp"

namespace spdlog {
class logger;
}

namespace tgrun {

class ItemNotices;

/// Sets a run's outcome when it is destroyed, which waits for the run's `notify` commands too.
struct Completion {
  Completion(std::shared_ptr<RunLink> run_link, const Services& services, Subscriber given,
             std::shared_ptr<spdlog::logger> its_logger);
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;
  ~Completion();

  void publish(std::vector<Event> events) const;

  std::shared_ptr<RunLink> link;
  std::shared_ptr<spdlog::logger> logger;
  std::shared_ptr<Subscriber> subscriber;
  JobQueueHandle deliveries;
  JobQueueHandle notices;                     ///< For `notify` commands, which run one after another.
  std::unique_ptr<ItemNotices> item_notices;  ///< Only `announce` uses it, and its calls take turns.
  RunOutcome outcome = cannot_go_on("internal error: the run's orchestrator crashed");
  Descriptor notice_lock;
};

/// What the actors of one run share. Every actor and every piece of work under way holds it, so the run is
/// finished exactly when it is destroyed, however the run ended.
struct RunContext {
  RunContext(const Services& world, std::shared_ptr<Completion> end, StepContext for_steps)
      : completion(std::move(end)), services(&world), steps(std::move(for_steps)) {}
  RunContext(const RunContext&) = delete;
  RunContext& operator=(const RunContext&) = delete;
  ~RunContext() { link().inbox->hand_to(nullptr); }

  [[nodiscard]] RunLink& link() const { return *completion->link; }

  // First, so that all else is let go before anyone hears of the end.
  std::shared_ptr<Completion> completion;
  RunLock lock;
  const Services* services;
  std::unique_ptr<Launcher> cluster_launcher;
  StepContext steps;
  std::unique_ptr<EventLog> log;
  std::shared_ptr<spdlog::logger> logger;
  WorkerLimit* worker_limit = nullptr;
  std::optional<WorkerLimit::Share> share;
  std::shared_ptr<const Plan> plan;  ///< As this engine took it up.

  std::shared_ptr<void> control;
  bool is_remembered = true;
};

/// Hands events that are in the log to the subscriber, and to the plan's `notify` command.
void announce(const RunContext& run, std::vector<Event> events);

/// The command does not hold the run's lock, since it or the person that it calls may want to steer the run.
void notify(const RunContext& run, Event event, std::string fan_out = {});

/// Adds the ended run to its project's memory, off this thread. The run is not finished before that.
void remember(const std::shared_ptr<RunContext>& run, std::shared_ptr<const RunState> state);

/// The run's part for its tasks, which keeps the whole alive.
[[nodiscard]] inline std::shared_ptr<const StepContext> step_context(const std::shared_ptr<RunContext>& run) {
  return {run, &run->steps};
}

}  // namespace tgrun
