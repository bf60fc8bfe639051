#include "runtime/workers/worker.hpp"

#include "runtime/workers/claude.hpp"
#include "runtime/workers/codex.hpp"
#include "runtime/workers/command.hpp"

namespace tgrun {

std::unique_ptr<Worker> Worker::of(const WorkerSpec& spec) {
  switch (spec.kind) {
    case WorkerKind::claude: return std::make_unique<ClaudeWorker>(spec);
    case WorkerKind::codex: return std::make_unique<CodexWorker>(spec);
    case WorkerKind::command: break;
  }
  return std::make_unique<CommandWorker>(spec.run);
}

}  // namespace tgrun
