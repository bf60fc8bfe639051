#pragma once

#include <vector>

#include "runtime/assist/agent/tool.hpp"

namespace tgrun::agent {

/// Runs the model's calls, and keeps each whole result in a folder, from which the tool `expand` reads what
/// was cut or dropped.
class Toolbox {
 public:
  /// No result that it gives is much longer than `max_bytes`, or holds one of the `secrets`.
  Toolbox(std::vector<Tool> tools, Path folder, std::size_t max_bytes, std::vector<std::string> secrets,
          Path reports);

  [[nodiscard]] std::vector<ToolSpec> specs() const;

  /// Fills in the result, the handle and the fingerprint, and leaves arguments that can be sent back.
  /// `may_be_cut` says that the reply ended at its token limit.
  void run(ToolCall& call, bool may_be_cut);

 private:
  [[nodiscard]] Result<std::string> attempt(ToolCall& call, bool may_be_cut);
  [[nodiscard]] Result<std::string> expand(JsonValue arguments) const;

  std::vector<Tool> tools_;
  Path folder_;
  std::size_t max_bytes_;
  std::vector<std::string> secrets_;
  Path reports_;  ///< Of the task's dependencies, which `expand` reads too.
  std::size_t kept_;
  JsonParser parser_;
};

}  // namespace tgrun::agent
