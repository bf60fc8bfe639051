#pragma once

#include <deque>
#include <map>
#include <random>

#include <caf/all.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include "actors/engine/engine.hpp"
#include "actors/services.hpp"
#include "tests/actors/referee.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::testing {

/// The real engine and actors on CAF's test scheduler, in a world whose every choice comes from one seed: the
/// plan, which actor or job runs next, how each process ends, who crashes, when the power fails, and what the
/// run's owner does.
class Simulator {
 public:
  explicit Simulator(std::uint64_t seed);

  /// Runs the plan, resuming it after each cancel or crash, until it ends as done or failed.
  void run();

  [[nodiscard]] const std::vector<std::string>& violations() const { return referee_.violations(); }
  [[nodiscard]] std::string log_text() const;

  /// How often each kind of thing happened, to show that a batch of seeds reaches it.
  [[nodiscard]] const std::map<std::string, int>& tally() const { return tally_; }

 private:
  class Queue;
  class Disk;
  class Machine;
  class Folder;

  struct Process {
    ProcessSpec spec;
    Referee::Launch launch;
    StopTokens stop;
    Launcher::Done done;
  };

  /// The last moment of which the disk will keep anything. The engine goes on unawares until the power fails.
  struct Doom {
    Referee referee;
    std::size_t events = 0;
    std::optional<Referee> at_blackout;  ///< From then on, the engine only unwinds.
  };

  struct Config : caf::actor_system_config {
    Config() { set("scheduler.policy", caf::atom("testing")); }
  };

  [[nodiscard]] std::size_t below(std::size_t bound) { return random_() % bound; }
  [[nodiscard]] bool one_in(std::size_t count) { return below(count) == 0; }
  /// For a mishap that ends the engine. Those let up in the end, so that a run that can end does.
  [[nodiscard]] bool strikes_one_in(std::size_t count) { return !is_calm_ && one_in(count); }
  [[nodiscard]] std::shared_ptr<const Plan> random_plan();
  [[nodiscard]] Services services();
  [[nodiscard]] bool take_a_turn();
  void play_out(const Run& run) noexcept;
  void doom();
  void black_out();
  void reboot();
  [[nodiscard]] bool is_dark() const { return doom_ && doom_->at_blackout; }
  void check_replay(const RunReport& end);
  void run_an_actor();
  void crash_an_actor();
  void end_a_process();
  void steer_at_random(const Run& run);
  void steer(const Run& run, Steering steering);
  [[nodiscard]] bool attend(const Run& run);

  std::mt19937_64 random_;
  std::uint32_t workers_;
  bool is_steered_;
  bool has_hopeless_items_;
  bool is_calm_ = false;
  std::size_t added_ = 0;
  std::size_t replays_ = 0;
  std::shared_ptr<const Plan> plan_;
  Referee referee_;
  Scratch store_;
  Config config_;
  caf::actor_system system_{config_};
  caf::scheduler::test_coordinator* scheduler_;
  std::vector<caf::actor> actors_;
  std::deque<std::function<void()>> step_jobs_;
  std::deque<std::function<void()>> disk_jobs_;
  std::vector<Process> processes_;
  std::map<std::uint32_t, Referee::Launch> roles_;  ///< Who has each slot, and for what.
  std::vector<Event> log_;
  std::optional<Doom> doom_;
  Timestamp now_;
  std::map<std::string, int> tally_;
};

}  // namespace tgrun::testing
