#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tgrun {

/// The words of a text: in lower case, and with the accents of Latin-1 dropped. An underscore parts words.
[[nodiscard]] std::vector<std::string> words_of(std::string_view text);

/// The pieces of a text that may name a file, without the quotes and punctuation around them.
[[nodiscard]] std::vector<std::string_view> path_words_of(std::string_view text);

/// The word as it has to be typed into a shell.
[[nodiscard]] std::string shell_word(std::string_view word);

/// Whether a shell could name a variable so.
[[nodiscard]] bool is_variable_name(std::string_view name);

}  // namespace tgrun
