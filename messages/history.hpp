#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "messages/enum_names.hpp"
#include "messages/ids.hpp"

namespace tgrun {

/// What was said of a task from outside its run. It holds for every later attempt, and for their reviews.
struct Decision {
  enum class Kind : std::uint8_t { answer, note, rejection, refused_call };

  Kind kind = Kind::note;
  std::string text;
  std::string subject;           ///< The question that it answers, or the tool that it refuses.
  bool is_from_model = false;    ///< Then it may settle what the task leaves open, but waives nothing.
  bool predates_prompt = false;  ///< The task's prompt has been edited since.

  bool operator==(const Decision&) const = default;
};
constexpr auto names_of(Decision::Kind /*tag*/) {
  return std::array{"answer", "note", "rejection", "refused_call"};
}

/// What an attempt finds of the changes that those before it made.
enum class EarlierChanges : std::uint8_t {
  none,  ///< There were none.
  in_place,
  landed,  ///< The task was done, and has been sent back to mend what they broke.
  gone,
  uncertain  ///< Their work no longer counts, but it had landed, or the folder is shared.
};

/// Work that had passed, and then conflicted with what other tasks landed. Resolving that is all that is
/// left.
struct Resolution {
  std::string start;  ///< The commit with the conflicts in it.
  std::vector<std::string> files;
  std::vector<TaskIndex> rivals;  ///< The latest tasks that landed changes to those.
  /// What lay beneath the work, if that had landed before a rebase or a drop.
  std::string former_base;
};

/// Why a task's work no longer counts, and what that work was.
struct Redo {
  std::string cause;
  std::string report;
};

/// What a task's earlier attempts, and its owner, have left for the next one.
struct History {
  // Of the last attempt.
  std::string failure;  ///< With what the step that failed it printed.
  std::string report;
  std::string unanswered_question;

  EarlierChanges changes = EarlierChanges::none;
  std::string conflicts;  ///< What carrying those changes onto the run's tip has left to resolve.
  std::optional<Resolution> resolution;
  std::vector<Decision> decisions;  ///< The oldest first.
  std::optional<Redo> redo;
  // What the task has on the branch already.
  std::vector<std::string> landed_commits;
  std::vector<std::string> landed_files;
};

}  // namespace tgrun
