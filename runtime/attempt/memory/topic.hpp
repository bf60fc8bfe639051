#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tgrun {

/// What a text is about: its first distinct words, less those that any task might have.
class Topic {
 public:
  explicit Topic(std::string_view text);

  /// Whether the two share enough of their words, whatever their endings.
  [[nodiscard]] bool is_like(const Topic& other) const;
  [[nodiscard]] std::vector<std::string> words() const;
  /// Keeps only the words that `other` has too.
  void narrow_to(const Topic& other);

 private:
  std::map<std::string, std::string> word_by_stem_;
};

}  // namespace tgrun
