#include "runtime/assist/agent/progress.hpp"

#include <map>

#include "messages/worker_spec.hpp"

namespace tgrun::agent {

Progress progress_of(const Conversation& conversation) {
  Progress progress;
  std::size_t changes = 0;
  std::map<std::string_view, std::size_t> changes_when_last_seen;
  for (const Turn& turn : conversation.turns) {
    ++progress.idle_turns;
    progress.vain_calls.clear();
    for (std::size_t place = 0; place < turn.calls.size(); ++place) {
      const ToolCall& call = turn.calls[place];
      const auto seen = changes_when_last_seen.find(call.fingerprint);
      if (call.fingerprint.empty() || seen == changes_when_last_seen.end()) {
        progress.idle_turns = 0;
        const ToolSpec* tool = find_named(conversation.tools, call.name);
        if (tool != nullptr && tool->may_change && !call.result.is_error) ++changes;
      } else if (seen->second == changes) {
        progress.vain_calls.push_back(place);
      }
      changes_when_last_seen[call.fingerprint] = changes;
    }
  }
  progress.may_have_changed = changes > 0;
  return progress;
}

}  // namespace tgrun::agent
