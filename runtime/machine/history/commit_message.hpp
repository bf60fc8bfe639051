#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tgrun {

/// What a subject should fit in, and where a body is wrapped.
inline constexpr std::size_t commit_line_bytes = 72;

/// A commit's message without its trailers.
struct CommitMessage {
  std::string subject;
  std::string body;

  /// The first line, and the rest.
  [[nodiscard]] static CommitMessage parse(std::string_view text);

  [[nodiscard]] std::string with_trailers(std::string_view trailers) const;
};

/// Valid UTF-8 without the secrets, private keys, control characters, and marks that turn a forge's CI off.
[[nodiscard]] std::string harmless_text(std::string_view text, std::vector<std::string> secrets);

/// Whether git or a forge would take the line for a statement about the commit, such as who has signed it
/// off.
[[nodiscard]] bool is_trailer(std::string_view line);

/// Wrapped, with code indented, and without trailers and Markdown's headings and rules.
[[nodiscard]] std::string as_commit_body(std::string_view text);

}  // namespace tgrun
