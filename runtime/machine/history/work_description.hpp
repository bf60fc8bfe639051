#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/plan.hpp"
#include "runtime/machine/history/commit_message.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// The message that an executor has put into its report as such: in a code block of the kind `commit`, or
/// after the words "Commit message:".
[[nodiscard]] std::optional<CommitMessage> message_in_report(std::string_view report);

/// The report without the code blocks that hold such a message, unless it says nothing else.
[[nodiscard]] std::string without_message_blocks(std::string_view report);

/// One message for the commits that an executor has made, the oldest first; or else its report, if that has
/// the form of a message. Nothing if they only say "wip" or the like.
[[nodiscard]] std::optional<CommitMessage> message_of_commits(const std::vector<std::string>& commits,
                                                              std::string_view report);

/// A message that only names its files, with those that its commit changes by now. Any other stays as it is.
[[nodiscard]] CommitMessage with_current_files(CommitMessage message,
                                               const std::vector<Repository::Change>& changes);

/// Whether `with_current_files` could change it.
[[nodiscard]] bool only_names_files(const CommitMessage& message);

/// For work that has come without a message: from the task's title, its prompt, its report and its changes.
/// Nothing in it is cut off in the middle.
[[nodiscard]] CommitMessage describe_work(const TaskSpec& task, std::string_view report,
                                          const std::vector<Repository::Change>& changes);

}  // namespace tgrun
