#pragma once

#include <map>
#include <set>
#include <string>

#include "messages/events.hpp"

namespace tgrun::cli {

/// Words a run's events, a line for each transition.
class ProgressLines {
 public:
  /// Beside a live panel, the start of a step needs no line.
  explicit ProgressLines(bool tells_of_steps = true) : tells_of_steps_(tells_of_steps) {}

  /// The lines for this event, if it has any. Events must come in order.
  [[nodiscard]] std::string operator()(const Event& event);

 private:
  [[nodiscard]] std::string describe_run(const Event& event);
  void note_fan_outs(const Plan& plan);
  [[nodiscard]] std::string describe_task(const Event& event);
  [[nodiscard]] static std::string describe_steering(const Event& event);
  [[nodiscard]] std::string describe_takeover(const Event& event, const StepStarted& step);
  [[nodiscard]] std::string describe_start(const Event& event, const StepStarted& step);
  [[nodiscard]] std::string describe_recheck(const Event& event, const StepFinished& step);

  /// A check at a landing or at the closing gate, which runs again if it is red.
  struct Recheck {
    std::string check;
    std::string commit;

    auto operator<=>(const Recheck&) const = default;
  };

  bool tells_of_steps_;
  bool is_new_run_ = false;
  bool changes_branch_ = false;  ///< A drop or a new base was recorded as this engine began.
  std::map<std::string, Timestamp> started_;
  std::set<std::string> warnings_;
  std::vector<Check> trials_;
  std::string last_base_check_;
  std::set<std::string> fan_outs_;
  /// By task, while its step runs or has to be repeated.
  std::map<std::string, std::string> latest_workers_;
  std::set<std::string> was_lost_;
  bool has_commits_ = false;
  std::map<std::string, std::string> turned_away_;  ///< By task, the cause.
  std::map<std::string, Recheck> rechecks_;         ///< By task, the latest.
  std::set<std::pair<std::string, Recheck>> were_red_;
};

/// What a run starts from, and what of the user's files that lacks.
[[nodiscard]] std::string describe_base(const BaseSet& base);

/// The budget that nobody has asked for, and the workers that a budget may miss. Empty if there is neither.
[[nodiscard]] std::string describe_bound(std::optional<double> default_usd,
                                         const std::vector<std::string>& unpriced);

/// Prints such a line, with its first word in colour.
void print_progress(std::string_view line);

}  // namespace tgrun::cli
