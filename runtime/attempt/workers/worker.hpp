#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "messages/plan.hpp"
#include "runtime/attempt/workers/cli_home.hpp"
#include "runtime/attempt/workers/reply_form.hpp"
#include "runtime/attempt/workers/transcript.hpp"
#include "runtime/base/json/json_reader.hpp"
#include "runtime/machine/process/sandbox.hpp"

namespace tgrun {

using CommandLine = std::vector<std::string>;

/// An MCP server for one dispatch.
struct GrantedServer {
  std::string name;
  Path script;  ///< For /bin/sh. It holds the server's variables, which each CLI would pass on differently.
  std::vector<std::string> tools;
  bool may_hold_calls = false;
};

/// How long a worker should wait for a call that is held for a person. A timer of Node.js ends at 24 days.
inline constexpr Duration held_call_timeout = std::chrono::days(20);

/// What one dispatch of a worker may do, and where.
struct Assignment {
  Abilities can;
  bool is_review = false;  ///< It ends with a verdict; an executor ends with a report or a question.
  bool searches_web = false;
  std::vector<GrantedServer> servers;
  std::optional<double> allowance_usd;
  Path root;       ///< The tree that it works in.
  Path directory;  ///< Where in that tree it starts.
  Path folder;     ///< Its own, and gone with it.
  Path session;    ///< Its own, and there again if the step is repeated.
  Path state;      ///< Its CLI's state folder.
  Sandbox* sandbox = nullptr;
  std::vector<std::string> lookups;  ///< `--memory` and `--reports`, as `tgrun agent` takes them.
  Path calls;                        ///< These two are the files of its HeldCalls, if it has one.
  Path decisions;
};

/// How a worker's process ended.
struct Ending {
  Exit exit;
  std::string_view errors;
  bool errors_came_last = false;
};

/// One dispatch of a worker: how to start it, and how to read it. The prompt always goes by standard input.
class Worker {
 public:
  /// The plan has to outlive it.
  Worker(const Plan& plan, const WorkerSpec& spec)
      : plan_(&plan), spec_(&spec), transcript_(spec, plan.prices) {}
  virtual ~Worker() = default;

  [[nodiscard]] static std::unique_ptr<Worker> of(const Plan& plan, const WorkerSpec& spec);

  /// Only the agent CLIs have one. Each is on PATH under the name of its kind, and has a web search of its
  /// own.
  [[nodiscard]] static std::optional<CliHome> home_of(WorkerKind kind);

  [[nodiscard]] virtual ReplyForm reply_form() const { return ReplyForm::line; }

  [[nodiscard]] virtual Result<CommandLine> start(const Assignment& assignment, Environment& environment) = 0;

  /// A line of its output.
  virtual void on_output(JsonValue /*line*/) {}

  /// Reads what it reports in files of its own, and says whether there was anything new.
  virtual bool poll_files() { return false; }

  virtual void on_exit(const Ending& /*ending*/) {}
  /// Adds what the user could do about a fault.
  virtual void explain(Fault& /*fault*/, const std::vector<std::string>& /*refused_hosts*/) const {}

  [[nodiscard]] const WorkerSpec& spec() const { return *spec_; }
  [[nodiscard]] Transcript& transcript() { return transcript_; }

 protected:
  [[nodiscard]] const Plan& plan() const { return *plan_; }

  /// The CLI with these words, then the worker's model and arguments.
  [[nodiscard]] CommandLine cli(const CommandLine& words) const;

  /// The value that the worker's own arguments give an option, as `NAME VALUE` or `NAME=VALUE`.
  [[nodiscard]] std::optional<std::string> argument(std::string_view name) const;

 private:
  const Plan* plan_;
  const WorkerSpec* spec_;
  Transcript transcript_;
};

inline void append(CommandLine& line, std::initializer_list<std::string> words) {
  line.insert(line.end(), words);
}

/// For the reviewer of a CLI that cannot be told to ignore the instructions, settings and skills of the tree
/// that it starts in: makes a folder for it to start in. The file that is returned, an AGENTS.md there, says
/// where the work is.
[[nodiscard]] Result<Path> make_start_folder(const Assignment& assignment);
/// The same, and makes `line` start there.
[[nodiscard]] Result<Path> start_outside_tree(const Assignment& assignment, CommandLine& line);

/// The servers as the value of `mcpServers`, which several programs read. `tools_key` names the list of
/// tools.
[[nodiscard]] std::string servers_json(const std::vector<GrantedServer>& servers,
                                       std::string_view tools_key = {});

}  // namespace tgrun
