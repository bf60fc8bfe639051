#include "runtime/attempt/memory/topic.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/words.hpp"

namespace tgrun {
namespace {

std::string stem_of(std::string word) {
  constexpr std::size_t least = 3;
  for (const std::string_view ending : {"s", "ing", "ed", "e"}) {
    if (word.ends_with(ending) && word.size() >= least + ending.size())
      word.resize(word.size() - ending.size());
  }
  return word;
}

bool is_commonplace(const std::string& word) {
  constexpr std::string_view list =
      "about add after all also an and any are as at be before but by can change check code create do does "
      "done each ensure every file fix for from function has have if implement in into is it its make must "
      "new no not of on one only or pass please run should so sure task test that the their them then there "
      "these they this to up update use using was we what when which will with work write you your adicione "
      "ao arquivo com como crie da das de dos em escreva na no os para por que se um uma";
  static const auto stems = [&] {
    std::set<std::string> all;
    for (const std::string_view one : split(list, ' ')) all.insert(stem_of(std::string(one)));
    return all;
  }();
  return word.size() < 2 || stems.contains(stem_of(word));
}

}  // namespace

Topic::Topic(std::string_view text) {
  constexpr std::size_t max_bytes = 4000;
  constexpr std::size_t max_words = 48;
  for (const std::string& word : words_of(text.substr(0, max_bytes))) {
    if (word_by_stem_.size() < max_words && !is_commonplace(word))
      word_by_stem_.try_emplace(stem_of(word), word);
  }
}

bool Topic::is_like(const Topic& other) const {
  constexpr double least_cosine = 0.25;
  Topic common = *this;
  common.narrow_to(other);
  const std::size_t shared = common.word_by_stem_.size();
  const std::size_t product = word_by_stem_.size() * other.word_by_stem_.size();
  // One word in common is chance, unless it is nearly all that the two say.
  if (shared < 2) return shared == 1 && product <= 2;
  return static_cast<double>(shared) >= least_cosine * std::sqrt(static_cast<double>(product));
}

std::vector<std::string> Topic::words() const {
  const auto all = std::views::values(word_by_stem_);
  return {all.begin(), all.end()};
}

void Topic::narrow_to(const Topic& other) {
  std::erase_if(word_by_stem_, [&](const auto& entry) { return !other.word_by_stem_.contains(entry.first); });
}

}  // namespace tgrun
