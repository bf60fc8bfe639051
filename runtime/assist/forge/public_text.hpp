#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// Makes what users, commands and models have written fit to be shown on a forge: without the secrets and the
/// folders of this machine, and set as code. So it can neither link, mention, close an issue nor format.
class PublicText {
 public:
  PublicText(const RunState& state, const RunFolder& folder);

  /// Its first line.
  [[nodiscard]] std::string code(std::string_view text) const;
  /// A block quote. No line of it starts with `/`, which GitLab would take for a quick action.
  [[nodiscard]] std::string quote(std::string_view text, std::size_t max_bytes) const;
  /// A title is no Markdown, so only the words that a forge would act on are set as code.
  [[nodiscard]] std::string title(std::string_view text) const;

 private:
  [[nodiscard]] std::string concealed(std::string_view text) const;

  std::vector<std::string> secrets_;
  std::vector<std::pair<std::string, std::string>>
      folders_;  ///< With what stands for each; the longest first.
};

/// Without the colour codes and other control characters of a terminal.
[[nodiscard]] std::string without_controls(std::string_view text);
/// With a mark of code around each word that would mention somebody, or refer to an issue.
[[nodiscard]] std::string inert_title(std::string_view text);

}  // namespace tgrun
