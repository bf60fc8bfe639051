#include "actors/run_context.hpp"

#include <spdlog/logger.h>

#include "runtime/base/concurrency/guarded.hpp"
#include "runtime/machine/control/item_notices.hpp"
#include "runtime/machine/control/notice.hpp"

namespace tgrun {

namespace {

void call_host(const std::function<void()>& call, spdlog::logger& logger) {
  const auto called = guarded([&] { return call(), Result<>(); }, "a subscriber threw: ");
  if (!called) logger.warn("{}", called.error().message);
}

}  // namespace

Completion::Completion(std::shared_ptr<RunLink> run_link, const Services& services, Subscriber given,
                       std::shared_ptr<spdlog::logger> its_logger)
    : link(std::move(run_link)),
      logger(std::move(its_logger)),
      subscriber(given ? std::make_shared<Subscriber>(std::move(given)) : nullptr),
      deliveries(services.actors->spawn<JobQueue>(services.lasting.get())),
      notices(services.actors->spawn<JobQueue>(services.lasting.get())) {}

Completion::~Completion() {
  notice_lock = {};
  auto hooks = link->finish(std::move(outcome));
  tell(deliveries, QueuedJob{[link = link, logger = logger, subscriber = std::move(subscriber),
                              hooks = std::move(hooks)]() mutable {
         for (const auto& hook : std::exchange(hooks, {}))
           call_host([&] { hook(link->outcome.get()); }, *logger);
         subscriber.reset();  // What it holds may be gone once `wait` returns.
         link->delivery.set_value();
       }});
}

void Completion::publish(std::vector<Event> events) const {
  if (!subscriber) return;
  tell(deliveries, QueuedJob{[subscriber = subscriber, logger = logger, events = std::move(events)] {
         for (const Event& event : events) call_host([&] { (*subscriber)(event); }, *logger);
       }});
}

void announce(const RunContext& run, std::vector<Event> events) {
  if (!run.plan->notify.empty()) {
    auto& items = run.completion->item_notices;
    if (!items) items = std::make_unique<ItemNotices>(*run.plan);
    for (const Event& event : events) {
      items->note(event);
      if (is_notable(event) && items->is_first(event)) notify(run, event, items->fan_out_of(event.task));
    }
  }
  run.completion->publish(std::move(events));
}

void notify(const RunContext& run, Event event, std::string fan_out) {
  if (run.plan->notify.empty()) return;
  tell(run.completion->notices,
       QueuedJob{[event = std::move(event), fan_out = std::move(fan_out), completion = run.completion,
                  plan = run.plan, folder = run.steps.folder, launcher = run.services->launcher.get(),
                  logger = run.logger, kill = run.link().kill.get_token()] {
         if (kill.stop_requested()) return;
         const auto given = give_notice(event, fan_out, *plan, folder, *launcher, {kill, kill});
         if (!given) logger->warn("{}", given.error().message);
       }});
}

void remember(const std::shared_ptr<RunContext>& run, std::shared_ptr<const RunState> state) {
  if (!run->is_remembered || !run->steps.knowledge) return;
  run->services->brief->post([run, state = std::move(state)] { run->steps.knowledge->learn_from(*state); });
}

}  // namespace tgrun
