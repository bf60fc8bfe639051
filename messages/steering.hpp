#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "messages/error.hpp"
#include "messages/plan.hpp"

namespace tgrun {

/// What a run's owner may ask of it. No verb makes a task done.
struct Steering {
  enum class Verb : std::uint8_t {
    cancel,
    pause,
    resume,
    retry,
    skip,
    add,
    approve,
    reject,
    submit,
    edit,
    summarize,
    answer,
    drop
  };

  Verb verb = Verb::cancel;
  std::string task;    ///< With none, `cancel` is for the whole run.
  std::string text;    ///< A note for a retry, an answer, the reason for a rejection, a report or a summary.
  std::string commit;  ///< For a retry, a person's work.
  std::shared_ptr<const Plan> addition;
  TaskEdit edit;
  bool is_from_model = false;  ///< Then a note or an answer does not bind the reviewer as the owner's does.
  std::string subject;         ///< If given, a decision is refused unless the task still waits with this.
};

constexpr auto names_of(Steering::Verb /*tag*/) {
  return std::array{"cancel", "pause",  "resume", "retry",     "skip",   "add", "approve",
                    "reject", "submit", "edit",   "summarize", "answer", "drop"};
}

/// Work that someone has done in the shared folder, for the task's gate and reviewer.
struct Submission {
  std::string task;
  std::string report;
};

/// The answer to the question that a task waits with.
struct TaskAnswer {
  std::string task;
  std::string text;
};

/// Which state of the working directory to go back to.
struct RestoreTarget {
  std::string task;                      ///< Empty for a state that an earlier restore saved.
  std::optional<std::uint32_t> attempt;  ///< By default the first that has a checkpoint.
  std::string saved;                     ///< The start of that state's id; by default the latest.
};

/// Is called once a steering is refused, or is in the synced log. It must not block. If the run ends first,
/// it is dropped without a call.
using Answer = std::function<void(Result<>)>;

}  // namespace tgrun
