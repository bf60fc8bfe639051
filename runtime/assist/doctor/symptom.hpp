#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace tgrun {

/// One thing that `tgrun doctor` looked at.
struct Symptom {
  enum class State : std::uint8_t {
    ok,
    note,  ///< It may be as intended.
    problem
  };

  std::string subject;
  State state = State::ok;
  std::string detail;
  std::string remedy;
  std::string output;
};
constexpr auto names_of(Symptom::State /*tag*/) {
  return std::array{"ok", "note", "problem"};
}

}  // namespace tgrun
