#include "runtime/machine/history/commit_style.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"

namespace tgrun {
namespace {

using Prefix = CommitStyle::Prefix;

constexpr std::string_view commit_types = "feat fix docs style refactor perf test build ci chore revert";
constexpr std::string_view mending_verbs = "fix correct repair mend resolve address prevent avoid guard stop";
constexpr std::string_view reshaping_verbs =
    "refactor rename move simplify extract split merge inline clean tidy reorganize rewrite port migrate "
    "convert";
constexpr std::string_view upkeep_verbs = "update bump upgrade pin format regenerate remove delete drop";
constexpr std::string_view other_verbs =
    "accept add adjust allow build cache change create define deprecate describe disable document enable "
    "ensure "
    "expose extend generate give handle implement improve include introduce let limit make optimize provide "
    "raise "
    "reduce refuse reject replace restore return revert set show speed support switch teach treat turn use "
    "validate wire wrap write";

struct SubjectParts {
  Prefix prefix = Prefix::none;
  std::string_view label;
  std::string_view words;
};

std::string_view type_in(std::string_view label) {
  return label.substr(0, label.find_first_of("(!"));
}

SubjectParts parts_of(std::string_view subject) {
  constexpr std::size_t max_label_bytes = 40;
  if (const auto end = subject.find("] "); subject.starts_with('[') && end < max_label_bytes)
    return {Prefix::brackets, subject.substr(1, end - 1), trim(subject.substr(end + 1))};
  const auto end = subject.find(": ");
  const std::string_view label = subject.substr(0, end);
  if (end >= max_label_bytes || type_in(label).empty() || type_in(label).contains(' '))
    return {.words = subject};
  return {is_one_of(type_in(label), commit_types) ? Prefix::type : Prefix::area, label,
          trim(subject.substr(end + 1))};
}

std::string verb_of(std::string_view words) {
  return to_lower(take_until(words, ' '));
}

/// Not so for a name such as `API` or `get_item`, whose case is its own.
bool starts_with_plain_word(std::string_view words) {
  const std::string_view word = take_until(words, ' ');
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  return !word.empty() && is_small(to_lower(word.front())) && std::ranges::all_of(word.substr(1), is_small);
}

/// Nothing unless there are enough votes, and two thirds agree.
template <class Choice>
std::optional<Choice> agreed(const std::map<Choice, std::size_t>& votes, std::size_t enough) {
  std::size_t all = 0;
  for (const std::size_t count : votes | std::views::values) all += count;
  for (const auto& [choice, count] : votes) {
    if (count >= enough && 3 * count >= 2 * all) return choice;
  }
  return std::nullopt;
}

bool is_document(const std::string& path) {
  return path.starts_with("docs/") || path.starts_with("doc/") || path.ends_with(".md") ||
         path.ends_with(".rst") || file_name_of(path).starts_with("README");
}

std::string_view type_for(std::string_view words, const std::vector<std::string>& paths) {
  const std::string verb = verb_of(words);
  if (paths.empty()) return "chore";
  if (std::ranges::all_of(paths, is_document)) return "docs";
  if (std::ranges::all_of(paths, is_test_file)) return "test";
  if (is_one_of(verb, mending_verbs)) return "fix";
  if (is_one_of(verb, reshaping_verbs)) return "refactor";
  return is_one_of(verb, upkeep_verbs) ? "chore" : "feat";
}

/// The narrowest of the known areas that most of the paths lie in; or else the main file's folder or name.
std::string area_for(const std::set<std::string>& areas, std::vector<std::string> paths) {
  if (paths.empty()) return "all";
  const auto is_beside = [](const std::string& path) { return is_document(path) || is_test_file(path); };
  if (!std::ranges::all_of(paths, is_beside)) std::erase_if(paths, is_beside);
  std::pair<std::size_t, std::size_t> best;
  std::string found;
  for (const std::string& area : areas) {
    std::pair<std::size_t, std::size_t> fit;
    for (const std::string& path : paths) {
      const std::string name = to_lower('/' + path + '/');
      auto at = name.rfind('/' + to_lower(area) + '/');
      if (at == std::string::npos) at = name.rfind('/' + to_lower(area) + '.');
      if (at != std::string::npos) fit = {fit.first + 1, at + area.size()};
    }
    if (fit <= best) continue;
    best = fit;
    found = area;
  }
  if (!found.empty()) return found;
  const Path file = paths.front();
  const std::string folder = file.parent_path().filename();
  return folder.empty() || is_one_of(folder, "src lib source") ? file.stem().native() : folder;
}

}  // namespace

Result<CommitStyle> CommitStyle::read(const Repository& repository, const std::string& commit) {
  const std::string log =
      TGRUN_TRY(repository.engine().run({"log", "-z", "--max-count=60", "--no-merges",
                                         "--format=%an%n%s%n%(trailers:only,keyonly)", commit, "--"}));
  std::vector<std::string> subjects;
  std::size_t signed_off = 0;
  for (std::string_view entry : split(log, '\0')) {
    const bool is_bots = take_until(entry, '\n').ends_with("[bot]");
    const std::string_view subject = take_until(entry, '\n');
    if (is_bots || entry.contains("Tgrun-Run") || subject.starts_with("Uncommitted files") ||
        subject.starts_with("Revert \"") || to_lower(subject) == "initial commit" || subject == "init")
      continue;
    subjects.emplace_back(subject);
    signed_off += to_lower(entry).contains("signed-off-by") ? 1U : 0U;
  }
  CommitStyle style = of_subjects(subjects);
  if (2 * signed_off > subjects.size()) {
    const std::string user = TGRUN_TRY(repository.engine().line({"var", "GIT_COMMITTER_IDENT"}));
    style.sign_off = "Signed-off-by: " + user.substr(0, user.rfind('>') + 1);
  }
  return style;
}

CommitStyle CommitStyle::of_subjects(const std::vector<std::string>& subjects) {
  constexpr std::size_t habit = 3;
  CommitStyle style;
  std::map<Prefix, std::size_t> prefixes;
  std::map<bool, std::size_t> capitals;
  std::map<bool, std::size_t> full_stops;
  for (const std::string& subject : subjects) {
    const auto [prefix, label, words] = parts_of(subject);
    ++prefixes[prefix];
    ++full_stops[subject.ends_with('.')];
    if (starts_with_plain_word(words)) ++capitals[words.front() != to_lower(words.front())];
    if (prefix != Prefix::none) style.areas.emplace(label);
  }
  // Among areas, `docs: ` and `build: ` are areas too.
  if (2 * prefixes[Prefix::area] > prefixes[Prefix::type])
    prefixes[Prefix::area] += std::exchange(prefixes[Prefix::type], 0);
  // Nobody writes a prefix by chance, so one commit is enough to tell.
  style.prefix = agreed(prefixes, 1);
  const bool is_prefixed = style.prefix.value_or(Prefix::none) != Prefix::none;
  if (!is_prefixed) style.prefix = agreed(prefixes, habit);
  style.is_capitalised = agreed(capitals, is_prefixed ? 1 : habit);
  style.has_full_stop = agreed(full_stops, habit).value_or(false);
  return style;
}

std::string CommitStyle::restyle(std::string_view subject, const std::vector<std::string>& paths) const {
  SubjectParts parts = parts_of(subject);
  const Prefix wanted = prefix.value_or(parts.prefix);
  // Where no prefix is usual, what looks like an area may be part of the sentence.
  if (wanted == Prefix::none && parts.prefix != Prefix::type) parts = {.words = subject};
  std::string words(parts.words);
  if (words.ends_with('.') && !words.ends_with("..")) words.pop_back();
  if (has_full_stop) words += '.';
  if (is_capitalised && starts_with_plain_word(words))
    words.front() = static_cast<char>(to_lower(words.front()) + (*is_capitalised ? 'A' - 'a' : 0));
  if (wanted == Prefix::none) return words;

  std::string label(parts.label);
  const bool names_area = parts.prefix == Prefix::area || parts.prefix == Prefix::brackets;
  if (wanted == Prefix::type && parts.prefix != Prefix::type) {
    label = is_one_of(to_lower(label), commit_types)
                ? to_lower(label)
                : fmt::format("{}{}", type_for(words, paths), names_area ? '(' + label + ')' : "");
  } else if (wanted != Prefix::type && !names_area && !areas.contains(label)) {
    label = area_for(areas, paths);
  }
  return wanted == Prefix::brackets ? fmt::format("[{}] {}", label, words)
                                    : fmt::format("{}: {}", label, words);
}

bool reads_as_subject(std::string_view line) {
  const SubjectParts parts = parts_of(line);
  const std::string verb = verb_of(parts.words);
  return parts.words.contains(' ') &&
         (parts.prefix == Prefix::type ||
          std::ranges::any_of(std::array{mending_verbs, reshaping_verbs, upkeep_verbs, other_verbs},
                              [&](std::string_view verbs) { return is_one_of(verb, verbs); }));
}

bool reads_as_follow_up(std::string_view subject) {
  const SubjectParts parts = parts_of(subject);
  return !parts.words.contains(' ') || type_in(parts.label) == "fix" ||
         is_one_of(verb_of(parts.words), mending_verbs);
}

}  // namespace tgrun
