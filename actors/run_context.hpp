#pragma once

#include <functional>
#include <future>
#include <memory>

#include "actors/engine/run_link.hpp"
#include "actors/services.hpp"
#include "runtime/attempt/steps/step.hpp"
#include "runtime/machine/process/worker_limit.hpp"
#include "runtime/machine/store/run_lock.hpp"

namespace spdlog {
class logger;
}

namespace tgrun {

/// Sets a run's outcome when it is destroyed, which waits for the run's `notify` commands too.
struct Completion {
  Completion(std::shared_ptr<RunLink> run_link, Background& threads, Subscriber given,
             std::shared_ptr<spdlog::logger> its_logger);
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;
  ~Completion();

  void publish(std::vector<Event> events) const;

  std::shared_ptr<RunLink> link;
  std::shared_ptr<spdlog::logger> logger;
  std::shared_ptr<Subscriber> subscriber;
  std::shared_ptr<Background> deliveries;
  std::shared_ptr<Background> notices;  ///< For `notify` commands, which run one after another.
  RunOutcome outcome = cannot_go_on("internal error: the run's orchestrator crashed");
  Descriptor notice_lock;
};

/// What the actors of one run share. Every actor and every piece of work under way holds it, so the run is
/// finished exactly when it is destroyed, however the run ended.
struct RunContext {
  RunContext(const Services& world, std::shared_ptr<Completion> end, StepSetting step_setting)
      : completion(std::move(end)), services(&world), setting(std::move(step_setting)) {}
  RunContext(const RunContext&) = delete;
  RunContext& operator=(const RunContext&) = delete;
  ~RunContext() { link().inbox->hand_to(nullptr); }

  [[nodiscard]] RunLink& link() const { return *completion->link; }

  // First, so that all else is let go before anyone hears of the end.
  std::shared_ptr<Completion> completion;
  RunLock lock;
  const Services* services;
  std::unique_ptr<Launcher> cluster_launcher;
  StepSetting setting;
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
void notify(const RunContext& run, Event event);

/// Adds the ended run to its project's memory, off this thread. The run is not finished before that.
void remember(const std::shared_ptr<RunContext>& run, std::shared_ptr<const RunState> state);

/// Held by the orchestrator for a task, and by the task's step while it works; the task's actors only borrow
/// it. So its end says that no process of the task lives, and that none can start.
class TaskScope {
 public:
  TaskScope(std::shared_ptr<RunContext> run, std::function<void()> on_end,
            std::function<void(StepNews)> on_news)
      : run_(std::move(run)), on_end_(std::move(on_end)), on_news_(std::move(on_news)) {}
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  ~TaskScope() {
    if (on_end_) on_end_();
  }

  [[nodiscard]] const RunContext& run() const { return *run_; }
  void end_silently() { on_end_ = nullptr; }

  /// Straight to the orchestrator, so that what a cancelled step used is counted though its actors are gone.
  void report(StepNews news) const { on_news_(std::move(news)); }

 private:
  std::shared_ptr<RunContext> run_;
  std::function<void()> on_end_;
  std::function<void(StepNews)> on_news_;
};

}  // namespace tgrun
