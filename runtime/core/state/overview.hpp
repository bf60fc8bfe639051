#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "messages/engine_results.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// What a run's owner has to know, alike for the terminal, `notify` and the dashboard.
struct Overview {
  struct Need {
    enum class Kind : std::uint8_t { question, approval, call, failure, unverified };
    Kind kind = Kind::question;
    TaskIndex task{};
  };
  struct Next {
    std::string text;
    std::string command;
  };

  std::vector<Need> needs;       ///< In the order of their kinds.
  std::vector<TaskIndex> ready;  ///< Done, and not among the needs.
  std::optional<Next> next;
};

constexpr auto names_of(Overview::Need::Kind /*tag*/) {
  return std::array{"question", "approval", "call", "failure", "unverified"};
}

/// `branch` is what the repository knows and the log does not, such as that the work has been merged.
[[nodiscard]] Overview overview_of(const RunState& state, const BranchStatus& branch = {});

/// A line each for what needs the owner, what is ready, the cost and the next command, where there is any.
[[nodiscard]] std::string describe_overview(const RunState& state, const BranchStatus& branch = {});

/// As one object, with the first hundred of each list.
void write_overview(JsonWriter& json, const RunState& state, const BranchStatus& branch = {});

/// "tgrun <verb> <task> --run <id>", fit to paste into a shell.
[[nodiscard]] std::string command_for(std::string_view verb, std::string_view task, const RunId& run);
[[nodiscard]] std::string command_to_answer(std::string_view task, const RunId& run);

}  // namespace tgrun
