#pragma once

#include "runtime/assist/agent/conversation.hpp"

namespace tgrun::agent {

/// Keeps the turns of a conversation, so that work which a provider interrupts is not paid for again.
struct ConversationFile {
  Path path;
  std::string author;  ///< The API and the model. Another takes over the turns without what was signed.

  [[nodiscard]] Result<> save(const Conversation& conversation) const;
  void load(Conversation& conversation) const;
};

}  // namespace tgrun::agent
