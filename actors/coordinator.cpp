#include "actors/coordinator.hpp"

#include <future>
#include <thread>

#include <caf/all.hpp>
#include <caf/detail/thread_safe_actor_clock.hpp>

#include "actors/actor.hpp"
#include "runtime/base/concurrency/errand.hpp"
#include "runtime/base/concurrency/strand.hpp"
#include "runtime/base/concurrency/thread_pool.hpp"

namespace tgrun {
namespace {

/// CAF's own clock wakes its thread whenever an actor ends, to drop that actor's time-outs. Ours set none.
class ReminderClock final : public caf::detail::thread_safe_actor_clock {
 public:
  void cancel_timeouts(caf::abstract_actor* /*actor*/) override {}
};

class NearestThread final : public Background {
 public:
  /// Its own thread starts now, while there is a caller to tell if it cannot.
  NearestThread() {
    own_.post([] {});
  }

  void post(std::function<void()> job) override {
    if (!Errand::take(job)) own_.post(std::move(job));
  }

 private:
  ThreadPool own_{1};
};

class Coordinator final : public caf::scheduler::abstract_coordinator, caf::execution_unit {
 public:
  explicit Coordinator(caf::actor_system& actors) : abstract_coordinator(actors), execution_unit(&actors) {}

  void start() override {
    timer_ = std::jthread([this] { clock_.run_dispatch_loop(); });
    abstract_coordinator::start();
  }

  void stop() override {
    stop_actors();
    clock_.cancel_dispatch_loop();
    timer_.join();
    const auto last_turn = std::make_shared<std::promise<void>>();
    turns_->post([last_turn] { last_turn->set_value(); });
    last_turn->get_future().wait();
  }

  void enqueue(caf::resumable* actor) override {
    turns_->post([this, actor] { give_turn(actor); });
  }
  void exec_later(caf::resumable* actor) override { enqueue(actor); }
  caf::actor_clock& clock() noexcept override { return clock_; }

 private:
  void give_turn(caf::resumable* actor) {
    constexpr std::size_t max_messages = 64;
    actor->resume(this, max_messages) == caf::resumable::resume_later ? enqueue(actor)
                                                                      : intrusive_ptr_release(actor);
    caf::logger::set_current_actor_system(nullptr);  // Or a spawn leaves the system tied to this thread.
  }

  ReminderClock clock_;
  NearestThread threads_;
  std::shared_ptr<Strand> turns_ = std::make_shared<Strand>(threads_);
  std::jthread timer_;
};

/// The config is not parsed: that would read a stray caf-application.ini from the user's directory.
struct OwnSystem {
  struct Config : caf::actor_system_config {
    Config() {
      module_factories.emplace_back([](caf::actor_system& actors) { return new Coordinator(actors); });
    }
  };

  Config config;
  caf::actor_system system{config};
};

}  // namespace

std::shared_ptr<caf::actor_system> own_actor_system() {
  const auto owner = on_a_passing_thread([] { return std::make_shared<OwnSystem>(); });
  return {owner, &owner->system};
}

}  // namespace tgrun
