#pragma once

#include <string>
#include <string_view>

#include "runtime/attempt/prompts/prompts.hpp"

// What the executor's prompt and the reviewer's have in common.

namespace tgrun::prompt {

/// A Markdown block quote. A bare carriage return starts a line too.
[[nodiscard]] std::string block_quote(std::string_view text);

/// Nothing for an empty body.
[[nodiscard]] std::string section(std::string_view heading, std::string_view body);

struct FilledTask {
  std::string prompt;         ///< With its `#dep` filled in.
  std::string other_reports;  ///< A section for each report that it does not name.
};
[[nodiscard]] FilledTask fill_in(const Plan& plan, const TaskSpec& task, const Briefing& briefing);

[[nodiscard]] std::string context_files(const Briefing& briefing);
[[nodiscard]] std::string contract(const Dispatch& dispatch);

/// The plan's goal under `lead`. Nothing if it has none, or the task is all of it.
[[nodiscard]] std::string goal(const Dispatch& dispatch, std::string_view lead);

/// The owner's decisions, and apart from them what a model has said. Each kind has its `lead`, for the
/// reader's role.
[[nodiscard]] std::string decisions(const History& history, std::string_view owners_lead,
                                    std::string_view models_lead);

/// Another task, by its id and what it is for.
[[nodiscard]] std::string one_line(const TaskSpec& task, std::string_view remark = {});

[[nodiscard]] std::string rivals(const Plan& plan, const Resolution& resolution);
[[nodiscard]] std::string rebuild(const Resolution& resolution);

}  // namespace tgrun::prompt
