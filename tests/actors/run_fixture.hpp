#pragma once

#include <spdlog/logger.h>

#include "actors/run_context.hpp"
#include "runtime/core/state/opening.hpp"
#include "tests/actors/actor_fixture.hpp"

namespace tgrun::testing {

/// Notes each call: the numbers of an append's events, or "sync".
struct NotingLog final : EventLog {
  Result<RunState> recover() override { return RunState(); }
  Result<> append(std::span<const Event> batch) override {
    calls.push_back(fmt::format("{}-{}", batch.front().seq, batch.back().seq));
    events.insert(events.end(), batch.begin(), batch.end());
    return appending;
  }
  Result<> sync() override {
    calls.emplace_back("sync");
    return {};
  }

  std::vector<std::string> calls;
  std::vector<Event> events;
  Result<> appending;
};

/// For the actors of which a run has one.
class RunFixture : public ActorFixture {
 protected:
  RunFixture() {
    auto noting = std::make_unique<NotingLog>();
    log = noting.get();
    run->log = std::move(noting);
    run->logger = run->completion->logger;
    run->plan = plan;
    run->worker_limit = &limit;
  }

  void TearDown() override {
    run.reset();
    ActorFixture::TearDown();
  }

  WorkerLimit limit{2};
  std::shared_ptr<Background> pool{std::shared_ptr<void>(), &threads};
  Services services{
      .actors = {std::shared_ptr<void>(), &system}, .disk = pool, .lasting = pool, .run_clock = [] {
        return Timestamp();
      }};
  std::shared_ptr<RunLink> link = std::make_shared<RunLink>(context->folder, Storage(scratch.root()));
  std::shared_ptr<RunContext> run = std::make_shared<RunContext>(
      services,
      std::make_shared<Completion>(link, services, nullptr, std::make_shared<spdlog::logger>("test")),
      std::move(*context));
  NotingLog* log = nullptr;
};

}  // namespace tgrun::testing
