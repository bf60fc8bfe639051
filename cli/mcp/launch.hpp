#pragma once

#include <string>

#include "cli/mcp/session.hpp"

namespace tgrun::cli::serving {

// Starting an engine for a call, and following its run. The engine is a process of its own. Unless the call
// detaches it, it ends with this server.

/// The verb and what is particular to it, as in {"retry", "--note=…"}.
struct Launch {
  Words words;
  std::string input;
  std::optional<RunFolder> run;  ///< If it exists already.
  std::string task;              ///< Follows the options.
  bool is_submission = false;
  std::string answer;  ///< To the task's question.
};

/// The run becomes the session's, and a new one closes its draft. `arguments` may hold `detach` and `json`.
[[nodiscard]] Result<Reply> launch(Session& session, const Launch& what, JsonValue arguments);

[[nodiscard]] Result<Reply> launch_draft(Session& session, Launch what, JsonValue arguments);

/// Follows a run until it ends or needs a person, and starts nothing.
[[nodiscard]] Continuation await_run(RunFolder folder, bool json);

}  // namespace tgrun::cli::serving
