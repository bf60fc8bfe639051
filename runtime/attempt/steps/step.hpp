#pragma once

#include "messages/callbacks.hpp"
#include "runtime/attempt/memory/project_knowledge.hpp"
#include "runtime/attempt/steps/confinement.hpp"
#include "runtime/attempt/steps/runner.hpp"
#include "runtime/attempt/steps/step_services.hpp"
#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/concurrency/background.hpp"
#include "runtime/base/text/redactions.hpp"
#include "runtime/machine/store/reports.hpp"
#include "runtime/machine/workspace/workspace.hpp"

namespace tgrun {

/// What all steps of a run work with.
struct StepContext {
  RunFolder folder;
  std::unique_ptr<Workspace> workspace;
  Launcher* launcher = nullptr;
  Background* brief = nullptr;    ///< For what a step does before and after its runner.
  Background* lasting = nullptr;  ///< For callbacks, which never wait for one another there.
  Secrets secrets;                ///< Of the plan as it was given, since the log's plan has none.
  std::shared_ptr<Redactions> redactions;
  std::shared_ptr<Reports> reports;
  std::shared_ptr<const ProjectKnowledge> knowledge;  ///< May be null.
  const Callbacks* callbacks = nullptr;
  /// On a cluster, the socket that lets a process submit jobs, and so leave its sandbox.
  std::optional<Path> cluster_credentials;
  std::stop_token kill;
};

/// One dispatch of an executor, a gate or a reviewer, as the jobs that work on it in turn see it. An error of
/// the kind `cannot_go_on` is the store's and stops the run; any other loses the step.
class Step {
 public:
  /// Gives a worker's command line, and makes its changes to the environment and any sandbox.
  using Starter = std::function<Result<CommandLine>(Environment&, Sandbox*)>;

  /// It touches no file. A `lease` is that of the check before this one.
  Step(Dispatch dispatch, std::shared_ptr<const StepContext> context, std::shared_ptr<Lease> lease = {});

  [[nodiscard]] const Dispatch& dispatch() const { return dispatch_; }
  [[nodiscard]] const std::shared_ptr<const StepContext>& context() const { return context_; }
  [[nodiscard]] const RunFolder& folder() const { return context_->folder; }
  [[nodiscard]] const StepFiles& files() const { return files_; }
  [[nodiscard]] bool is_sandboxed() const { return is_sandboxed_; }

  /// Leases the step's files, and runs the plan's setup there if it is due.
  [[nodiscard]] Result<> take_lease(const StopTokens& stop, const ExecutorOrder* work = nullptr);
  [[nodiscard]] const std::shared_ptr<Lease>& lease() const { return lease_; }
  [[nodiscard]] const StepPaths& paths() const { return lease_->paths(); }
  void drop_lease() { lease_.reset(); }
  [[nodiscard]] const std::optional<Completed>& setup_failure() const { return setup_failure_; }
  [[nodiscard]] std::unexpected<Error> lose_to_setup() const;

  /// A process in the leased files, with the step's variables, logs, time-out, sandbox and services.
  [[nodiscard]] Result<ProcessSpec> process(const std::string& script) const;
  [[nodiscard]] Result<ProcessSpec> process(const WorkerSpec& worker, const Starter& start) const;

  void need_services(ServiceNeed need) { service_need_ = need; }
  /// Once the last of those processes has ended: puts the log of its services into logs/.
  [[nodiscard]] Result<> collect_services() const;
  [[nodiscard]] const ServiceReport& services() const { return service_report_; }
  [[nodiscard]] std::unexpected<Error> lose_to_service() const;

  /// Adds what the sandbox has refused the last of those processes.
  void explain(Completed& completed) const;
  /// Whether that is likely to be why it failed.
  [[nodiscard]] bool is_stopped_by_sandbox(const Completed& completed) const;
  /// For an executor: saves what it wrote where the sandbox would drop it, and says so.
  [[nodiscard]] Result<> keep_leftovers(Completed& completed) const;

  [[nodiscard]] std::string redact(std::string_view text) const;
  [[nodiscard]] Result<> write_log(const Path& file, std::string_view text) const;

  // What its role's preparation leaves.
  std::unique_ptr<Runner> runner;
  std::optional<StepBriefed> briefed;

 private:
  [[nodiscard]] Result<ProcessSpec> build(const StepPaths& paths, const Starter& start,
                                          Occupant occupant) const;
  [[nodiscard]] Starter among_services(Starter start, const WorkerSpec* worker) const;
  [[nodiscard]] ClusterJob cluster_job(bool is_setup) const;
  [[nodiscard]] Result<bool> run_setup(const StepPaths& paths, const StopTokens& stop);

  std::shared_ptr<const StepContext> context_;  // First, since the lease points into its workspace.
  Dispatch dispatch_;
  StepFiles files_;
  bool is_sandboxed_;
  std::shared_ptr<Lease> lease_;
  mutable Reports::Hold reports_;  ///< Of its dependencies, from the making of its first process.
  mutable std::unique_ptr<Confinement> confinement_;  ///< Of its last process.
  std::optional<Completed> setup_failure_;
  mutable std::unique_ptr<StepServices> services_;  ///< Of its last process, until they are collected.
  mutable ServiceReport service_report_;
  ServiceNeed service_need_ = ServiceNeed::all;
};

}  // namespace tgrun
