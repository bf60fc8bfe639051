#include "actors/run_context.hpp"

#include <spdlog/logger.h>

#include "runtime/control/notice.hpp"

namespace tgrun {

void announce(const std::shared_ptr<RunContext>& run, std::vector<Event> events) {
  for (const Event& event : events) {
    if (is_notable(event)) notify(run, event);
  }
  run->publish(std::move(events));
}

void notify(std::shared_ptr<RunContext> run, Event event) {
  if (run->plan->notify.empty()) return;
  Background& notices = *run->services->notices;
  notices.post([run = std::move(run), event = std::move(event)] {
    if (run->kill.stop_requested()) return;
    const auto given =
        give_notice(event, *run->plan, run->setting.folder, *run->services->launcher, {run->kill, run->kill});
    if (!given) run->logger->warn("{}", given.error().message);
  });
}

}  // namespace tgrun
