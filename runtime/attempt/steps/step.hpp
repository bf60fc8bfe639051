#pragma once

#include <memory>
#include <variant>

#include "messages/callbacks.hpp"
#include "messages/step_order.hpp"
#include "runtime/attempt/memory/project_knowledge.hpp"
#include "runtime/attempt/steps/precautions.hpp"
#include "runtime/machine/process/launcher.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/workspace.hpp"

namespace tgrun {

/// What a step has to know of the cluster that it runs on.
struct Cluster {
  Path credentials;  ///< The socket that lets a process submit jobs, and so leave its sandbox.
};

/// What all steps of a run work with.
struct StepSetting {
  RunFolder folder;
  std::unique_ptr<Workspace> workspace;
  Launcher* launcher = nullptr;
  Secrets secrets;  ///< Of the plan as it was given, since the log's plan has none.
  std::shared_ptr<Precautions> precautions;
  std::shared_ptr<const ProjectKnowledge> knowledge;  ///< May be null.
  const Callbacks* callbacks = nullptr;
  std::optional<Cluster> cluster;  ///< If the steps run on one.
};

/// The work of one dispatch, before and after its process. Both halves may block, unless `is_quick`.
/// An error of the kind `cannot_go_on` is the store's and stops the run; any other loses the step.
class Step {
 public:
  /// Stands in for a process. It blocks for as long as it likes, and is told when to stop.
  using InProcess = std::function<void(const std::stop_token&)>;

  /// What to run, or the step's end if there is nothing.
  using Start = std::variant<ProcessSpec, StepEnd, InProcess>;

  Step(StepOrder order, const StepSetting& setting) : order_(std::move(order)), setting_(&setting) {}
  virtual ~Step() = default;

  [[nodiscard]] static std::unique_ptr<Step> of(StepOrder order, const StepSetting& setting);

  /// Whether both halves only touch a few small files, which takes less time than handing them to a thread.
  [[nodiscard]] virtual bool is_quick() const { return false; }

  [[nodiscard]] virtual Result<Start> prepare(const StopTokens& stop) = 0;

  /// Called now and then while a worker runs. False if its process should be ended.
  [[nodiscard]] virtual Result<bool> look() { return true; }

  /// What its worker has used, as of the last call.
  [[nodiscard]] virtual std::optional<Usage> usage() const { return std::nullopt; }

  /// Its process has left a cluster's queue.
  virtual void note_start() {}

  /// Its other news since the last call.
  [[nodiscard]] std::vector<StepNews> take_news() { return std::exchange(news_, {}); }
  [[nodiscard]] virtual Result<> hear(const CallDecided& /*decided*/) { return {}; }

  /// For a process that ran to an exit.
  [[nodiscard]] virtual Result<StepEnd> conclude(const ProcessResult& process) = 0;

  [[nodiscard]] virtual Result<StepEnd> conclude_stopped(const ProcessResult& /*process*/) {
    return lost({.cause = "it was told to stop"});
  }

  /// Called last, however the step ended.
  virtual void clean_up() {}

  [[nodiscard]] bool is_in_process() const { return order_.is_callback(); }
  [[nodiscard]] DispatchId dispatch() const { return order_.step.dispatch; }
  [[nodiscard]] StepEnd lost(Fault fault) const;

 protected:
  [[nodiscard]] const StepOrder& order() const { return order_; }
  void announce(StepNews news) { news_.push_back(std::move(news)); }
  [[nodiscard]] const StepSetting& setting() const { return *setting_; }

  [[nodiscard]] StepEnd finished(StepResult result) const;

 private:
  StepOrder order_;
  const StepSetting* setting_;
  std::vector<StepNews> news_;
};

}  // namespace tgrun
