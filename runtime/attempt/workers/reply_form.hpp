#pragma once

#include <cstdint>

namespace tgrun {

/// How a worker is asked to give a verdict or a question. The lines are read from every worker all the same.
enum class ReplyForm : std::uint8_t {
  line,  ///< `VERDICT: …` or `BLOCKED: …`.
  tool,  ///< A call of `verdict {outcome, evidence}` or of `ask {question}`.
  json   ///< `{review, outcome, evidence}` or `{report, question}`, held to a schema.
};

}  // namespace tgrun
