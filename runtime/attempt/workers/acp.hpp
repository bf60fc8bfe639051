#pragma once

#include <string>
#include <vector>

#include "runtime/attempt/workers/acp_job.hpp"
#include "runtime/attempt/workers/worker.hpp"

namespace tgrun {

/// An agent that speaks the Agent Client Protocol. The step's process is `tgrun tools acp`, which starts the
/// agent, holds the conversation, and prints what happens as the built-in agent does.
///
/// The protocol says nothing of logins, of settings in the tree, or of the cost of each call. For the agent
/// CLIs tgrun knows these, so each has a class derived from this one, in the file of its name.
class AcpWorker : public Worker {
 public:
  using Worker::Worker;

  Result<CommandLine> start(const Assignment& assignment, Environment& environment) final;
  void on_output(JsonValue line) final;
  void on_exit(const Ending& ending) final;
  void explain(Fault& fault, const std::vector<std::string>& refused_hosts) const final;

 protected:
  /// Changes the job, and the agent's settings, for what the protocol cannot say.
  [[nodiscard]] virtual Result<> fit(const Assignment& /*assignment*/, Environment& /*environment*/,
                                     AcpJob& /*job*/) {
    return {};
  }
  /// What the agent says that the whole session has used so far.
  virtual void on_usage(ModelCall sum);

  /// Hands the worker's `base_url` and `api_key_env` to an agent that reads them from these variables.
  void pass_provider(Environment& environment, const char* url_variable, const char* key_variable) const;
  [[nodiscard]] const std::string& session() const { return session_; }
  [[nodiscard]] const Path& state() const { return state_; }
  [[nodiscard]] bool has_used_tools() const { return has_used_tools_; }

 private:
  void on_usage_line(JsonValue line);

  Path state_;
  std::string session_;
  std::size_t calls_ = 0;
  bool is_sandboxed_ = false;
  bool has_no_host_ = false;  ///< The sandbox lets it reach none that could be its provider.
  bool has_used_tools_ = false;
  bool has_usage_ = false;
};

/// Adds words to the agent's command.
void add_arguments(AcpJob& job, const std::vector<std::string>& words);

}  // namespace tgrun
