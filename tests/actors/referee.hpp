#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "messages/events.hpp"

namespace tgrun::testing {

/// Holds the log against what the simulated processes really did. It shares no code with runtime/core/state.
class Referee {
 public:
  struct Launch {
    std::string task;
    Role role = Role::executor;
    std::string slot;
    std::string command;
    std::string owner;  ///< The task whose check it is.
    std::string commit;
    DispatchId dispatch{};

    [[nodiscard]] bool is_paid() const {
      return command == "agent" || command == "spare" || command == "second";
    }
  };

  Referee(std::shared_ptr<const Plan> plan, std::size_t max_workers);

  void logged(const Event& event);
  void synced() { synced_ = written_; }
  void launched(const Launch& launch);
  void ended(const Launch& launch, bool is_good);
  void merged(const std::string& id, const std::string& candidate, const std::string& onto) {
    parents_[candidate] = onto;
    authors_[candidate] = id;
  }

  /// The tasks whose candidates lie between these two commits, the earliest first.
  [[nodiscard]] std::vector<std::string> tasks_between(const std::string& from, std::string to) const;
  /// The candidate has the tree that its task's own gate ran on.
  void merged_unchanged(const std::string& candidate, const std::string& work) {
    own_trees_[candidate] = work;
  }
  /// The task's attempt has these commits of other tasks beneath it.
  void started_from(const std::string& id, const std::vector<std::string>& commits) {
    tasks_.at(id).beneath = commits;
  }
  [[nodiscard]] bool has_to_be_red(const Launch& launch) const;
  [[nodiscard]] bool was_red(const Launch& launch) const {
    const auto found = reds_.find({launch.commit, launch.command});
    return found != reds_.end() && found->second > 0;
  }
  /// The branch has been made again, and these tasks have lost a landing.
  void rebuilt(std::string tip, std::set<std::string> lost) {
    rebuilds_.emplace_back(std::move(tip), std::move(lost));
  }
  /// Also if they are the same.
  [[nodiscard]] bool builds_on(const std::string& id, const std::string& other) const;
  void tip_moved(const std::string& id, const std::string& commit);
  /// Nothing can happen until a process ends, and none has been told to.
  void came_to_rest();
  /// Takes up what it knew when the disk last kept a write. Its violations stay.
  void lost_power(Referee earlier);
  void answered();

  [[nodiscard]] bool is_paused() const { return is_paused_; }
  [[nodiscard]] std::string task_that_asks() const;
  [[nodiscard]] std::string task_with_a_question() const;

  void expect(bool holds, const std::string& otherwise);
  [[nodiscard]] const std::vector<std::string>& violations() const { return violations_; }

 private:
  struct Task {
    const TaskSpec* spec = nullptr;
    // From the log.
    bool done = false;
    bool ended = false;
    bool executor_logged = false;
    bool has_begun = false;
    bool asks = false;
    bool has_question = false;
    bool has_consent = false;
    bool is_put_aside = false;  ///< Cancelled or skipped.
    bool is_skipped = false;
    bool is_dropped = false;     ///< By name.
    bool has_good_work = false;  ///< It was done, and nothing has been found against that since.
    bool has_landed = false;
    bool has_ever_landed = false;
    bool is_unlisted = false;
    std::uint64_t start_seq = 0;  ///< Of its latest step.
    std::string work;
    // From the processes.
    bool worked = false;
    std::size_t passes = 0;
    std::set<std::string> green_checks;
    // For landing.
    std::size_t landings_before = 0;
    bool has_lost_conflict = false;
    bool has_its_turn = false;  ///< To resolve that, and nothing has happened that would end it.

    std::string candidate;
    bool moved_tip = false;
    std::vector<std::string> beneath;
    bool has_landed_with_another = false;
  };

  [[nodiscard]] bool needs_an_answer(const Task& task) const;
  [[nodiscard]] bool is_green(const std::string& commit, const TaskSpec& owner, const Check& check) const;
  [[nodiscard]] std::size_t running_tasks() const;
  [[nodiscard]] bool is_running(const std::string& id) const;
  void check_last_tree();
  void check_promotion(const std::string& id);
  void check_member(const std::string& id, const std::string& commit);
  void logged_landing(const Task& lander);
  void logged_conflict(const Event& event);
  void logged_rebuild(const BranchRebuilt& rebuilt);
  void logged_list(const std::string& id, const ItemsListed& listed);
  void logged_end(const RunEnded& end);
  void logged_steering(const Event& event);

  std::shared_ptr<const Plan> plan_;
  std::vector<std::shared_ptr<const Plan>> additions_;
  std::vector<std::shared_ptr<const TaskSpec>> made_specs_;  ///< Of fan-outs and their items.
  bool is_paused_ = false;
  bool holds_tasks_back_ = false;  ///< For a drop or a rebase.
  bool is_for_branch_ = false;
  std::deque<std::pair<std::string, std::set<std::string>>> rebuilds_;  ///< Not yet in the log.
  std::deque<std::uint64_t> unanswered_;
  std::map<std::string, Timestamp> provider_busy_until_;
  std::size_t max_workers_;
  std::map<std::string, Task> tasks_;
  std::map<DispatchId, Launch> running_;
  std::map<DispatchId, std::uint64_t> start_seqs_;  ///< Of the steps whose process has not been launched.
  std::vector<std::string> landed_;
  std::string tip_ = "base";  ///< As the log has it.
  std::map<std::string, std::string> parents_;
  std::map<std::string, std::string> authors_;
  std::map<std::pair<std::string, std::string>, int> reds_;  ///< By commit and check.
  std::map<std::string, std::string> own_trees_;
  std::map<std::string, std::set<std::string>> green_on_;  ///< The checks that passed on each commit.
  std::set<std::pair<std::string, std::string>>
      green_in_folder_;  ///< Task and check, since the last executor.
  std::uint64_t written_ = 0;
  std::uint64_t synced_ = 0;
  std::vector<std::string> violations_;
};

}  // namespace tgrun::testing
