#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "messages/events.hpp"

namespace tgrun::testing {

/// Holds the log against what the simulated processes really did. It shares no code with runtime/state.
class Referee {
 public:
  struct Launch {
    std::string task;
    Role role = Role::executor;
    std::string slot;
    std::string command;
    std::string owner;  ///< At landing, the task whose check it is.
  };

  Referee(std::shared_ptr<const Plan> plan, std::size_t max_workers);

  void logged(const Event& event);
  void synced() { synced_ = written_; }
  void launched(const Launch& launch);
  void ended(const Launch& launch, bool is_good);
  void tip_moved(const std::string& id);
  void answered();

  [[nodiscard]] bool is_paused() const { return is_paused_; }
  [[nodiscard]] std::string task_that_asks() const;

  void expect(bool holds, const std::string& otherwise);
  [[nodiscard]] const std::vector<std::string>& violations() const { return violations_; }

 private:
  struct Task {
    const TaskSpec* spec = nullptr;
    // From the log.
    bool done = false;
    bool ended = false;
    bool executor_logged = false;
    bool asks = false;
    bool has_consent = false;
    bool is_put_aside = false;  ///< Cancelled or skipped.
    bool is_skipped = false;
    bool has_landed = false;
    std::uint64_t start_seq = 0;  ///< Of a step whose process has not been launched.
    // From the processes.
    bool worked = false;
    bool approved = false;
    std::set<std::string> green_checks;
    // For landing.
    std::size_t landings_before = 0;
    std::set<std::string> green_at_landing;
    bool moved_tip = false;
  };

  void logged_end(const RunEnded& end);
  void logged_steering(const Event& event);

  std::shared_ptr<const Plan> plan_;
  std::vector<std::shared_ptr<const Plan>> additions_;
  bool is_paused_ = false;
  std::deque<std::uint64_t> unanswered_;
  Timestamp provider_busy_until_;
  std::size_t max_workers_;
  std::map<std::string, Task> tasks_;
  std::map<std::string, Launch> running_;
  std::vector<std::string> landed_;
  std::uint64_t written_ = 0;
  std::uint64_t synced_ = 0;
  std::vector<std::string> violations_;
};

}  // namespace tgrun::testing
