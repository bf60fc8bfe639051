#include "runtime/machine/workspace/claimed_changes.hpp"

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/words.hpp"

namespace tgrun {
namespace {

/// "I have modified", "has been replaced", or "Fixed" at the start; but not "I have not" or "already".
bool claims_a_change(std::string_view sentence) {
  auto words = words_of(sentence);
  if (std::ranges::any_of(words,
                          [](const std::string& word) { return is_one_of(word, "back restored reverted"); }))
    return false;
  std::erase_if(words,
                [](const std::string& word) { return is_one_of(word, "also have now successfully ve"); });
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (is_one_of(words[at], "already if never no not nothing t would")) return false;
    if ((at == 0 || is_one_of(words[at - 1], "been i we")) &&
        is_one_of(words[at],
                  "added changed edited fixed implemented modified patched removed replaced rewrote updated"))
      return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> paths_claimed_as_changed(std::string_view report) {
  std::vector<std::string> paths;
  for (std::string_view line : split(report, '\n')) {
    while (!line.empty() && !line.starts_with('>')) {
      const std::string_view sentence = line.substr(0, line.find(". "));
      line.remove_prefix(std::min(sentence.size() + 2, line.size()));
      if (!claims_a_change(sentence)) continue;
      for (const std::string_view word : path_words_of(sentence)) paths.emplace_back(word);
    }
  }
  return paths;
}

}  // namespace tgrun
