#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "runtime/assist/forge/public_text.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// A list of what is said about tasks. What several items of a fan-out have in common is said once.
class Remarks {
 public:
  Remarks(const RunState& state, const PublicText& text) : state_(&state), text_(&text) {}

  /// `words` follow the task's name, as in " is not done".
  void add(TaskIndex task, std::string words);
  /// In Markdown.
  [[nodiscard]] std::vector<std::string> lines() const;

 private:
  struct Remark {
    std::vector<TaskIndex> tasks;
    std::string words;
  };

  [[nodiscard]] std::string names_of(const std::vector<TaskIndex>& tasks) const;

  const RunState* state_;
  const PublicText* text_;
  std::vector<Remark> remarks_;
  std::map<std::pair<std::string, std::string>, std::size_t> places_;  ///< By fan-out and words.
};

}  // namespace tgrun
