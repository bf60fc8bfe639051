#include "actors/run_context.hpp"

#include <spdlog/logger.h>

#include "runtime/control/notice.hpp"

namespace tgrun {

void announce(const RunContext& run, std::vector<Event> events) {
  for (const Event& event : events) {
    if (is_notable(event)) notify(run, event);
  }
  run.publish(std::move(events));
}

void notify(const RunContext& run, Event event) {
  if (run.plan->notify.empty()) return;
  run.services->notices->post([event = std::move(event), completion = run.completion, plan = run.plan,
                               folder = run.setting.folder, launcher = run.services->launcher.get(),
                               logger = run.logger, kill = run.kill] {
    if (kill.stop_requested()) return;
    const auto given = give_notice(event, *plan, folder, *launcher, {kill, kill});
    if (!given) logger->warn("{}", given.error().message);
  });
}

void remember(const std::shared_ptr<RunContext>& run, std::shared_ptr<const RunState> state) {
  if (!run->is_remembered || !run->setting.lore) return;
  run->services->steps->post([run, state = std::move(state)] { run->setting.lore->learn_from(*state); });
}

}  // namespace tgrun
