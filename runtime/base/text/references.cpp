#include "runtime/base/text/references.hpp"

#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

/// A letter, digit or underscore. Beyond ASCII, all but the blocks of general and CJK punctuation.
bool starts_with_word(std::string_view text) {
  if (text.empty()) return false;
  for (const std::string_view punctuation : {"\xC2", "\xE2\x80", "\xE3\x80", "\xEF\xBC"}) {
    if (text.starts_with(punctuation)) return false;
  }
  return is_alnum(text.front()) || text.front() == '_' || (text.front() & 0x80) != 0;
}

/// `#t1.` ends a sentence, while `#t1.2`, `#t1-b` and `#t10` name other tasks.
bool continues_an_id(std::string_view rest) {
  const bool joins = rest.starts_with('.') || rest.starts_with('-') || rest.starts_with(':');
  return starts_with_word(rest.substr(joins ? 1 : 0));
}

/// The one of `ids` that `text` starts with as a whole id, the longest if several do; or empty.
std::string_view referenced_id(std::string_view text, std::span<const std::string> ids) {
  std::string_view longest;
  for (const std::string& id : ids) {
    if (id.size() > longest.size() && text.starts_with(id) && !continues_an_id(text.substr(id.size()))) {
      longest = id;
    }
  }
  return longest;
}

}  // namespace

std::string substitute_references(std::string_view prompt, std::span<const std::string> ids,
                                  const std::function<std::string(std::string_view)>& report_of) {
  std::string result;
  for (auto mark = prompt.find('#'); mark != std::string_view::npos; mark = prompt.find('#')) {
    const bool inside_word = mark > 0 && is_alnum(prompt[mark - 1]);  // As in `page.html#api`.
    result += prompt.substr(0, mark);
    prompt.remove_prefix(mark + 1);
    const auto id = inside_word ? std::string_view() : referenced_id(prompt, ids);
    result += id.empty() ? "#" : report_of(id);
    prompt.remove_prefix(id.size());
  }
  return result.append(prompt);
}

}  // namespace tgrun
