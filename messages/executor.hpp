#pragma once

#include "messages/dispatch.hpp"
#include "messages/history.hpp"

namespace tgrun {

/// Another task of the plan, as it stands when an executor starts.
struct Neighbour {
  TaskIndex task{};
  TaskStatus status = TaskStatus::pending;
};

struct ExecutorOrder {
  Dispatch dispatch;
  WorkerChoice worker;
  History history;
  std::vector<Neighbour> neighbours;
  std::string base;  ///< The commit or checkpoint that the task's changes are measured from, if any.
  std::vector<std::string> conflicts;  ///< The files in which carrying earlier work left conflict markers.
  /// Set if someone else has done the work: their report, for the executor to pass on.
  std::optional<std::string> supplied;
  bool has_red_tests = false;  ///< The last commit of `base` is another task's work, which is protected.
  bool gives_list = false;     ///< A fan-out takes its items from the report.
  bool keeps_work = false;     ///< The earlier work and its report are handed in again.
};

struct ExecutorResult {
  Completed completed;
  std::string question;  ///< With which it stopped, instead of handing in its work.
  // The work, in worktree isolation.
  std::string commit;
  std::string tree;
  std::vector<std::string> changed;
  bool reads_task_name = false;
  bool is_unfit = false;

  [[nodiscard]] StepResult for_the_log() const {
    StepResult result = completed.for_the_log();
    result.question = question;
    result.commit = commit;
    result.tree = tree;
    result.changed = changed;
    result.reads_task_name = reads_task_name;
    result.is_unfit = is_unfit;
    return result;
  }
};

}  // namespace tgrun
