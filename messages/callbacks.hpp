#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>

#include "messages/error.hpp"
#include "messages/path.hpp"
#include "messages/plan.hpp"
#include "messages/step_result.hpp"

namespace tgrun {

/// What a callback is asked to do. It lasts for the call.
struct Job {
  RunId run;
  const TaskSpec* task = nullptr;
  std::uint32_t attempt = 0;
  Path directory;      ///< Where the task's files are. In worktree isolation, this is not the process's own.
  std::string prompt;  ///< As any worker in this role would get it. Empty for a gate and a tool.
  std::map<std::string, std::string, std::less<>>
      reports;           ///< Of the task's dependencies, as a prompt has them.
  std::string feedback;  ///< Why the attempt before this one failed, and what the owner has decided.
  std::string claim;     ///< For a gate or a reviewer, the executor's report.

  /// Asks it to return soon: at a cancel, a time-out or a spent budget. What it returns then does not count.
  std::stop_token stop;
  /// For an executor or a reviewer: what it has used so far, in all. A budget needs this.
  std::function<void(const Usage&)> report_usage;
};

struct CallbackTool {
  std::string description;
  std::string schema = R"({"type":"object"})";  ///< JSON Schema of its arguments.
  std::function<Result<std::string>(const Job&, std::string_view json_arguments)> call;
};

/// The embedding program's own code, by the names that a plan knows it under. Each call has a thread to
/// itself, so several may run at once. An exception counts as an error.
struct Callbacks {
  template <class T>
  using ByName = std::map<std::string, T, std::less<>>;

  /// For `worker`. It gives its report, which may end with a `BLOCKED:` line. An error fails the attempt.
  ByName<std::function<Result<std::string>(const Job&)>> executors;
  /// For `call` in a validation step. It gives its output; an error is red.
  ByName<std::function<Result<std::string>(const Job&)>> gates;
  /// For `reviewer`. After an error, or a PASS without evidence, it is asked again.
  ByName<std::function<Result<Verdict>(const Job&)>> reviewers;
  /// For `tools`, of a worker that is a process. An error goes to its model.
  ByName<CallbackTool> tools;
};

}  // namespace tgrun
