#include "runtime/attempt/workers/acp_command.hpp"

#include <algorithm>
#include <ranges>

#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

/// From `gemini`, `/opt/bin/gemini` or `@google/gemini-cli@1.2`.
WorkerKind kind_of_program(std::string_view word) {
  word.remove_prefix(word.rfind('/') + 1);
  const std::string_view name = take_until(word, '@');
  if (is_one_of(name, "claude-agent-acp claude-code-acp")) return WorkerKind::claude;
  if (name == "codex-acp") return WorkerKind::codex;
  if (is_one_of(name, "gemini gemini-cli")) return WorkerKind::gemini;
  if (is_one_of(name, "opencode opencode-ai")) return WorkerKind::opencode;
  return WorkerKind::acp;
}

}  // namespace

WorkerKind kind_behind(const WorkerSpec& worker) {
  if (worker.kind != WorkerKind::acp) return worker.kind;
  // Only the last command can be given further arguments.
  const auto commands = split_commands(worker.run);
  if (commands.empty()) return worker.kind;
  for (const std::string& word : commands.back().words) {
    const bool leads_to_it = word.starts_with('-') || word.contains('=') ||
                             is_one_of(word, "exec env npx bunx pnpx npm pnpm yarn dlx");
    if (!leads_to_it) return kind_of_program(word);
  }
  return worker.kind;
}

std::string program_of(const WorkerSpec& worker) {
  if (worker.kind != WorkerKind::acp)
    return Worker::home_of(worker.kind) ? std::string(name_of(worker.kind)) : "";
  const auto commands = split_commands(worker.run);
  if (commands.size() != 1) return {};
  const auto& words = commands.front().words;
  const auto first = std::ranges::find_if(words, [](const std::string& word) { return word != "exec"; });
  // One that is named by its path may be made by the setup or an earlier task.
  const bool is_plain = first != words.end() && *first != "eval" && *first != "." &&
                        first->find_first_of("/$=`") == std::string::npos;
  return is_plain ? *first : "";
}

}  // namespace tgrun
