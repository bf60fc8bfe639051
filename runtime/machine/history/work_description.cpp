#include "runtime/machine/history/work_description.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/code_fence.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/base/text/references.hpp"
#include "runtime/machine/history/commit_style.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"

namespace tgrun {
namespace {

constexpr std::size_t max_subject_bytes = 100;
constexpr std::string_view start_of_file_list = "This changes ";

bool can_be_subject(std::string_view line) {
  const std::string lower = to_lower(line);
  const std::string_view first = trim(std::string_view(lower).substr(0, lower.find(' ')), ":.[]");
  return line.size() <= max_subject_bytes && !line.empty() && !is_trailer(line) && !line.starts_with("---") &&
         !is_one_of(first, "wip tmp temp checkpoint fixup! squash! amend!");
}

std::optional<CommitMessage> if_usable(CommitMessage message) {
  if (!can_be_subject(message.subject) || !message.subject.contains(' ')) return std::nullopt;
  return message;
}

bool opens_message_block(std::string_view line) {
  return line.starts_with("```") && trim_start(line, "` ") == "commit";
}

/// What follows the label on its line, if the line has it.
std::optional<std::string_view> after_message_label(std::string_view line) {
  constexpr std::string_view label = "commit message";
  line = trim_start(line, "#* ");
  if (!to_lower(line).starts_with(label)) return std::nullopt;
  line = trim_start(line.substr(label.size()), "* ");
  if (!line.empty() && !consume(line, ":")) return std::nullopt;
  return trim(line, "*` ");
}

/// Up to the end of the code block that `text` starts with; or else all of it.
std::string_view block_at(std::string_view text) {
  CodeFence fence;
  std::string_view rest = trim_start(text);
  if (!fence.toggles(trim(take_until(rest, '\n')))) return text;
  const std::string_view inside = rest;
  while (!rest.empty()) {
    const std::size_t size = inside.size() - rest.size();
    if (fence.toggles(trim(take_until(rest, '\n')))) return inside.substr(0, size);
  }
  return inside;
}

/// Without code blocks and headings.
std::vector<std::string> paragraphs_of(std::string_view text) {
  std::vector<std::string> paragraphs(1);
  CodeFence fence;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (fence.toggles(line) || fence.open() || line.empty() || trim_start(line, "#").starts_with(' ')) {
      paragraphs.emplace_back();
    } else {
      paragraphs.back().append(paragraphs.back().empty() ? "" : "\n").append(line);
    }
  }
  std::erase(paragraphs, "");
  return paragraphs;
}

/// Not so for a tool's output, or for a bare "Done."
bool is_prose(std::string_view paragraph) {
  constexpr std::ptrdiff_t min_spaces = 3;
  return paragraph.ends_with("。") ||
         (std::ranges::count(paragraph, ' ') >= min_spaces && !paragraph.contains("bytes left out") &&
          (paragraph.ends_with('.') || paragraph.starts_with("- ") || paragraph.contains("\n- ")));
}

std::string opening_prose(std::string_view text) {
  constexpr std::size_t max_bytes = 1500;
  std::string prose;
  for (const std::string& paragraph : paragraphs_of(text)) {
    if (prose.size() + paragraph.size() > max_bytes) break;
    if (is_prose(paragraph)) prose.append(prose.empty() ? "" : "\n\n").append(paragraph);
  }
  return prose;
}

std::vector<std::string> sentences_of(std::string_view text) {
  std::vector<std::string> sentences;
  for (const std::string& paragraph : paragraphs_of(text)) {
    std::string flat =
        replace_all(replace_all(replace_all(paragraph, "\n- ", ". "), "\n* ", ". "), "\n", " ");
    flat = replace_all(replace_all(replace_all(flat, ". ", "\n"), "e.g\n", "e.g. "), "i.e\n", "i.e. ");
    for (std::string_view sentence : split(flat, '\n')) {
      sentence = trim(sentence, "-*: ");
      consume(sentence, "Please ");
      sentences.emplace_back(sentence.substr(0, sentence.find_last_not_of('.') + 1));
    }
  }
  return sentences;
}

/// The sentence if it fits, or else its main clause if that does; or nothing.
std::string_view main_clause(std::string_view sentence) {
  if (sentence.size() <= commit_line_bytes) return sentence;
  std::size_t end = std::string_view::npos;
  for (const std::string_view joint : {"; ", ": ", " (", ", and ", ", but ", ", with ", " so ", " that ",
                                       " which ", " because ", " by ", " using "})
    end = std::min(end, sentence.find(joint));
  const std::string_view start = trim(sentence.substr(0, end), ",");
  const bool is_closed = std::ranges::count(start, '`') % 2 == 0 && std::ranges::count(start, '"') % 2 == 0;
  // Two words are too few: "Make sure", "Add tests".
  const bool says_enough = std::ranges::count(start, ' ') > 1 && reads_as_subject(start);
  return start.size() <= commit_line_bytes && is_closed && says_enough ? start : "";
}

/// The first sentence that asks for a change, or else the only one.
std::string subject_in_prompt(std::string_view prompt) {
  const auto sentences = sentences_of(prompt);
  auto sentence = std::ranges::find_if(sentences, reads_as_subject);
  if (sentences.size() == 1) sentence = sentences.begin();
  const std::string_view subject = sentence == sentences.end() ? "" : main_clause(*sentence);
  return std::string(subject.contains(' ') && can_be_subject(subject) ? subject : "");
}

std::string subject_for_files(const std::vector<Repository::Change>& changes) {
  std::string_view verb = "Update";
  if (std::ranges::all_of(changes, &Repository::Change::adds)) verb = "Add";
  if (std::ranges::all_of(changes, &Repository::Change::deletes)) verb = "Remove";
  std::vector<std::string> names;
  std::string folder = Path(changes.front().path).parent_path();
  for (const auto& change : changes) {
    names.emplace_back(file_name_of(change.path));
    while (!folder.empty() && !change.path.starts_with(folder + '/')) folder = Path(folder).parent_path();
  }
  const std::string count = counted(changes.size(), "file");
  for (const std::string& what : {list_paths(paths_of(changes)), list_paths(names),
                                  folder.empty() ? count : fmt::format("{} in {}", count, folder)}) {
    if (what.size() + verb.size() < commit_line_bytes && !what.contains('\n'))
      return fmt::format("{} {}", verb, what);
  }
  return fmt::format("{} {}", verb, count);
}

/// Not the command: the plan may be private, and have a password in it.
std::string body_for_files(const TaskSpec& task, const std::vector<Repository::Change>& changes) {
  return changes.empty() ? fmt::format("The task {} changed no file.", task.id)
                         : fmt::format("{}{}.", start_of_file_list, list_paths(paths_of(changes)));
}

/// The names in a body that is no more than such a list; else none.
std::vector<std::string> files_listed_in(std::string_view body) {
  const std::string flat = replace_all(body, "\n", " ");
  std::string_view list = flat;
  if (!consume(list, start_of_file_list) || !list.ends_with('.')) return {};
  list = list.substr(0, list.ends_with(" more.") ? list.rfind(" and ") : list.size() - 1);
  std::vector<std::string> names;
  while (!list.empty()) names.emplace_back(trim_start(take_until(list, ',')));
  const auto is_words = [](const std::string& name) { return name.contains(' '); };
  return std::ranges::any_of(names, is_words) ? std::vector<std::string>() : names;
}

}  // namespace

std::optional<CommitMessage> message_in_report(std::string_view report) {
  std::optional<CommitMessage> last;
  for (std::string_view rest = report; !rest.empty();) {
    const std::string_view from_line = rest;
    const std::string_view line = trim(take_until(rest, '\n'));
    if (opens_message_block(line)) {
      last = CommitMessage::parse(block_at(from_line));
    } else if (const auto subject = after_message_label(line)) {
      last = CommitMessage::parse(subject->empty() ? std::string(block_at(rest))
                                                   : fmt::format("{}\n{}", *subject, rest));
    }
  }
  return last.and_then(if_usable);
}

std::string without_message_blocks(std::string_view report) {
  std::string kept;
  CodeFence fence;
  std::size_t message_start = std::string::npos;  // In `kept`, of a label or a block that is still open.
  for (std::string_view rest = report; !rest.empty();) {
    const std::string_view whole_line = take_until(rest, '\n');
    const std::string_view line = trim(whole_line);
    const bool is_labelled = after_message_label(line) == "" && trim_start(rest).starts_with("```");
    if (!fence.open() && (is_labelled || opens_message_block(line)))
      message_start = std::min(message_start, kept.size());
    kept.append(whole_line).push_back('\n');
    if (fence.toggles(line) && !fence.open() && message_start != std::string::npos)
      kept.resize(std::exchange(message_start, std::string::npos));
  }
  if (trim(kept).empty()) return std::string(report);
  if (!report.ends_with('\n')) kept.pop_back();
  return kept;
}

std::optional<CommitMessage> message_of_commits(const std::vector<std::string>& commits,
                                                std::string_view report) {
  std::optional<CommitMessage> whole;
  for (const std::string& commit : commits) {
    const auto part = if_usable(CommitMessage::parse(commit));
    if (part && whole) whole->body += fmt::format("\n\n* {}\n\n{}", part->subject, part->body);
    if (!whole) whole = part;
  }
  if (whole) return whole;
  std::string_view rest = trim(report);
  const std::string_view first = trim(take_until(rest, '\n'));
  if (!reads_as_subject(first) || first.ends_with(':') || first.contains(". ") ||
      !trim(take_until(rest, '\n')).empty())
    return std::nullopt;
  return if_usable({std::string(first), std::string(trim(rest))});
}

bool only_names_files(const CommitMessage& message) {
  return !files_listed_in(message.body).empty();
}

CommitMessage with_current_files(CommitMessage message, const std::vector<Repository::Change>& changes) {
  const std::vector<std::string> listed = files_listed_in(message.body);
  const std::vector<std::string> paths = paths_of(changes);
  if (listed.empty() || listed == paths) return message;
  const std::string now = paths.empty() ? "nothing" : harmless_text(list_paths(paths), {});
  message.body = as_commit_body(fmt::format("{}{}.", start_of_file_list, now));

  // The repository's style may have put words before the verb, and a full stop behind the names.
  const std::string before = list_paths(listed);
  const std::size_t at = message.subject.rfind(' ' + before);
  if (paths.empty() || at == std::string::npos ||
      !trim(message.subject.substr(at + 1 + before.size()), ".").empty())
    return message;
  const std::size_t verb = message.subject.rfind(' ', at - 1) + 1;
  if (!is_one_of(to_lower(message.subject.substr(verb, at - verb)), "add update remove")) return message;
  std::string subject = harmless_text(subject_for_files(changes), {});
  if (message.subject[verb] >= 'a') subject = to_lower(subject.substr(0, 1)) + subject.substr(1);
  message.subject.replace(verb, at + 1 + before.size() - verb, subject);
  return message;
}

CommitMessage describe_work(const TaskSpec& task, std::string_view report,
                            const std::vector<Repository::Change>& changes) {
  const auto as_words = [&](std::string_view text) {
    return substitute_references(text, task.deps, [](std::string_view id) { return std::string(id); });
  };
  const std::string prompt = as_words(task.prompt);
  const std::string title = CommitMessage::parse(as_words(task.options->title)).subject;
  CommitMessage message{can_be_subject(title) ? title : subject_in_prompt(title + "\n\n" + prompt)};
  if (message.subject.empty())
    message.subject = changes.empty() ? "Finish the task " + task.id : subject_for_files(changes);
  if (!task.prompt.empty()) message.body = opening_prose(as_words(report));
  // What a prompt quotes, such as an issue or a log, is somebody else's text.
  if (message.body.empty() && trim(prompt, ". \n") != message.subject && !prompt.contains("\n> "))
    message.body = opening_prose(prompt);
  if (message.body.empty()) message.body = body_for_files(task, changes);
  return message;
}

}  // namespace tgrun
