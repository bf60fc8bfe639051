#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <stop_token>

#include "actors/engine/run.hpp"
#include "runtime/machine/control/steering_inbox.hpp"
#include "runtime/machine/store/run_follower.hpp"

namespace tgrun {

/// What a run's handles share with its actors.
struct RunLink {
  RunLink(RunFolder run_folder, Storage its_storage)
      : folder(std::move(run_folder)), storage(std::move(its_storage)), follower(folder) {}

  /// Sets the outcome, and gives the hooks that wait for it.
  [[nodiscard]] std::vector<std::function<void(const RunOutcome&)>> finish(RunOutcome end);

  RunFolder folder;
  Storage storage;
  std::stop_source cancel;
  std::stop_source kill;
  std::atomic<int> signal = 0;  ///< That asked for the cancel.
  std::shared_ptr<SteeringInbox> inbox = std::make_shared<SteeringInbox>();

  std::promise<RunOutcome> ending;
  std::shared_future<RunOutcome> outcome = ending.get_future();
  std::promise<void> delivery;
  std::shared_future<void> delivered = delivery.get_future();  ///< The subscriber and the hooks have had all.

  std::mutex hooks_mutex;
  std::vector<std::function<void(const RunOutcome&)>> hooks;
  std::mutex follower_mutex;
  RunFollower follower;
};

}  // namespace tgrun
