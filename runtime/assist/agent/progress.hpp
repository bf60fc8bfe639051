#pragma once

#include "runtime/assist/agent/conversation.hpp"

namespace tgrun::agent {

/// What a conversation shows of the model's headway. It is read from the turns alone, so it outlasts a
/// restart.
struct Progress {
  bool may_have_changed = false;  ///< A call of a tool that can change something has gone through.
  std::size_t idle_turns = 0;     ///< How many of the latest turns made no call that was new.
  /// The latest turn's calls that gave what they gave before, with no change between that could explain them.
  std::vector<std::size_t> vain_calls;
};

[[nodiscard]] Progress progress_of(const Conversation& conversation);

}  // namespace tgrun::agent
