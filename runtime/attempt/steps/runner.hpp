#pragma once

#include <functional>

#include "messages/dispatch.hpp"
#include "runtime/machine/process/launcher.hpp"

namespace tgrun {

/// What a runner came to, before its role judges it.
struct Reply {
  Completed completed;
  std::optional<Fault> fault;       ///< Why there is no answer, through no fault of the task.
  std::optional<std::string> text;  ///< The whole answer, unless that is the step's output file.

  // What it answered in a structured form.
  std::string question;
  std::optional<Verdict> verdict;
};

/// What has reached a step's actor since its last look.
struct Updates {
  std::vector<CallDecided> decisions;
  bool has_left_queue = false;  ///< A cluster's.
};

/// What a look at a runner found.
struct Observation {
  std::vector<StepNews> news;
  bool must_end = false;  ///< It is stuck, or overdue.
};

/// What does a step's work beneath its role: a command, a worker, or a callback. Every call may block. Only
/// `start` may overlap another, and it touches nothing once it has called `on_end`.
class Runner {
 public:
  /// Called from any thread.
  struct Listener {
    std::function<void(StepNews)> on_news;
    Launcher::Done on_end;
  };

  virtual ~Runner() = default;

  virtual void start(const StopTokens& stop, Listener listener) = 0;

  /// Whether `look` has to be called now and then while it runs.
  [[nodiscard]] virtual bool needs_watching() const { return false; }
  [[nodiscard]] virtual Result<Observation> look(const Updates& /*updates*/) { return {}; }

  /// For one that ran to its end, or was stopped.
  [[nodiscard]] virtual Result<Reply> finish(const ProcessResult& process) = 0;
  [[nodiscard]] virtual std::optional<Usage> usage() const { return std::nullopt; }
};

/// For a step that has nothing to run.
class ReadyReply final : public Runner {
 public:
  explicit ReadyReply(Reply reply) : reply_(std::move(reply)) {}

  void start(const StopTokens& /*stop*/, Listener listener) override { listener.on_end({}); }
  Result<Reply> finish(const ProcessResult& /*process*/) override { return reply_; }

 private:
  Reply reply_;
};

inline constexpr const char* told_to_stop = "it was told to stop";

}  // namespace tgrun
