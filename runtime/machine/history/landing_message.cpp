#include "runtime/machine/history/landing_message.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/plan/contract.hpp"
#include "runtime/machine/history/commit_message.hpp"
#include "runtime/machine/history/work_description.hpp"

namespace tgrun {
namespace {

/// The first trailer of an attempt's commit. Its value is the hash of what the task was asked to do.
constexpr std::string_view work_trailer = "Tgrun-Work: ";
constexpr std::string_view executors_trailer = "Tgrun-Message: the executor's";

struct StoredMessage {
  CommitMessage message;
  std::string trailers;
};

/// Nothing for work that was cut short, which has no message yet.
std::optional<StoredMessage> parse_stored(std::string_view text) {
  const auto at = text.rfind(fmt::format("\n\n{}", work_trailer));
  if (at == std::string_view::npos) return std::nullopt;
  return StoredMessage{CommitMessage::parse(text.substr(0, at)), std::string(trim(text.substr(at)))};
}

/// Of the latest attempt whose work this one goes on from, if the task has not been edited since.
Result<std::optional<StoredMessage>> earlier_message(const Repository& repository, const RunRefs& refs,
                                                     const ExecutorOrder& order, const std::string& trailer) {
  if (order.history.changes == EarlierChanges::none || order.history.changes == EarlierChanges::gone)
    return std::nullopt;
  const std::string attempts = Path(refs.attempt(order.dispatch.spec().id, 1)).parent_path();
  const std::string texts = TGRUN_TRY(repository.user().run(
      {"for-each-ref", "--sort=-version:refname", "--format=%(contents)%00", attempts}));
  for (const std::string_view text : split(texts, '\0')) {
    if (auto stored = parse_stored(text))
      return stored->trailers.starts_with(trailer) ? stored : std::nullopt;
  }
  return std::nullopt;
}

/// The attempt's changes with those that its task has landed before, since they become one commit.
Result<std::vector<Repository::Change>> whole_work(const Repository& repository, const ExecutorOrder& order,
                                                   const std::string& tree) {
  const History& history = order.history;
  if (history.landed_commits.empty()) return repository.changes(order.base, tree);
  PathSet own = TGRUN_TRY(repository.changed_paths(order.base, tree));
  own.insert(history.landed_files.begin(), history.landed_files.end());
  auto changes = TGRUN_TRY(repository.changes(history.landed_commits.front() + '^', tree));
  std::erase_if(changes, [&](const Repository::Change& change) { return !own.contains(change.path); });
  return changes;
}

/// Those that the repository's style asks for, each after a line feed.
std::string users_trailers(std::string_view trailers) {
  std::string kept;
  for (const std::string_view line : split(trailers, '\n')) {
    if (!line.starts_with("Tgrun-")) kept.append("\n").append(line);
  }
  return kept;
}

/// Before they are shortened or wrapped, after which a part of a secret would not be found.
TaskSpec with_harmless_words(TaskSpec task, const std::vector<std::string>& secrets) {
  for (std::string* words : {&task.prompt, &task.run, &task.options.edit().title})
    *words = harmless_text(*words, secrets);
  return task;
}

/// Whatever its words come from, the plan's and a file's name too.
CommitMessage tidied(const CommitMessage& message, const std::vector<std::string>& secrets) {
  return {replace_all(harmless_text(message.subject, secrets), "\n", " "),
          as_commit_body(harmless_text(message.body, secrets))};
}

}  // namespace

Result<std::string> work_message(const Repository& repository, const RunRefs& refs, const CommitStyle& style,
                                 const ExecutorOrder& order, WorkAccount account) {
  const TaskSpec& task = order.dispatch.spec();
  const std::string trailer =
      fmt::format("{}{:016x}", work_trailer, Contract::of(*order.dispatch.plan, task).work);
  const auto earlier = TGRUN_TRY(earlier_message(repository, refs, order, trailer));
  if (earlier && order.history.resolution) return earlier->message.with_trailers(earlier->trailers);

  // A person's commit has given its message to the one that the attempt starts from.
  if (order.supplied && order.dispatch.commit != order.base)
    account.commits = {TGRUN_TRY(repository.message_of(order.dispatch.commit))};
  const auto plain = [&](std::string_view text) {
    return harmless_text(replace_all(text, account.slot.native() + '/', ""), account.secrets);
  };
  for (std::string& commit : account.commits) commit = plain(commit);
  const std::string report = task.prompt.empty() ? "" : plain(account.report);
  auto own = message_in_report(report);
  if (!own) {
    own = message_of_commits(account.commits, report);
    // Only the message in a report is asked to cover the earlier attempts too.
    if (earlier && earlier->trailers.contains(executors_trailer) &&
        (!own || reads_as_follow_up(own->subject)))
      own = earlier->message;
  }

  const auto changes = TGRUN_TRY(whole_work(repository, order, account.tree));
  const CommitMessage derived =
      describe_work(with_harmless_words(task, account.secrets), own ? "" : report, changes);
  CommitMessage message = own.value_or(derived);
  if (as_commit_body(message.body).empty()) message.body = derived.body;
  message.subject = style.restyle(message.subject, paths_of(changes));
  return tidied(message, account.secrets)
      .with_trailers(
          fmt::format("{}\n{}{}{}", trailer, own ? executors_trailer : "", own ? "\n" : "", style.sign_off));
}

Result<std::string> landing_message(const Repository& repository, const RunId& run, const MergeOrder& order,
                                    const std::vector<std::string>& secrets) {
  const TaskSpec& task = order.dispatch.spec();
  auto stored = parse_stored(TGRUN_TRY(repository.message_of(order.work)));
  if (!stored) {
    const auto changes = TGRUN_TRY(repository.changes(order.base, order.work));
    stored = {tidied(describe_work(with_harmless_words(task, secrets), "", changes), secrets)};
  }
  return stored->message.with_trailers(fmt::format("Tgrun-Run: {}\nTgrun-Task: {}\nTgrun-Verdict: {}{}", run,
                                                   task.id, order.proof, users_trailers(stored->trailers)));
}

Result<std::string> message_between(const Repository& repository, const std::string& landed,
                                    const std::string& from, const std::string& to) {
  const std::size_t end = std::min(landed.rfind("\n\n"), landed.size());
  const CommitMessage message = CommitMessage::parse(landed.substr(0, end));
  if (!only_names_files(message)) return landed;
  const CommitMessage current = with_current_files(message, TGRUN_TRY(repository.changes(from, to)));
  return current.body == message.body ? landed : current.with_trailers(landed.substr(end));
}

std::string message_to_land_again(std::string_view landed) {
  const std::size_t end = std::min(landed.rfind("\n\n"), landed.size());
  return CommitMessage::parse(landed.substr(0, end))
      .with_trailers(fmt::format("{}landed{}", work_trailer, users_trailers(trim(landed.substr(end)))));
}

}  // namespace tgrun
