#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

#include "messages/events.hpp"

// A target gives any bytes to one parser, and throws if a promise of that parser is broken. scripts/fuzz runs
// them under libFuzzer. The unit tests give each the files of corpus/<target>/, so an input that once found a
// fault belongs there. None starts a process or opens a socket.

namespace tgrun::fuzz {

void plan_yaml(std::string_view input);
void plan_json(std::string_view input);
void importers(std::string_view input);
void event_log(std::string_view input);
void verdict(std::string_view input);
void command_policy(std::string_view input);
void worker_output(std::string_view input);
void worker_files(std::string_view input);
void agent_stream(std::string_view input);

struct Target {
  std::string_view name;
  void (*feed)(std::string_view input);
};

inline constexpr auto targets = std::to_array<Target>({{"plan_yaml", plan_yaml},
                                                       {"plan_json", plan_json},
                                                       {"importers", importers},
                                                       {"event_log", event_log},
                                                       {"verdict", verdict},
                                                       {"command_policy", command_policy},
                                                       {"worker_output", worker_output},
                                                       {"worker_files", worker_files},
                                                       {"agent_stream", agent_stream}});

inline void promise(bool holds, std::string_view what, std::string_view detail = {}) {
  if (!holds)
    throw std::logic_error(std::string("broken promise: ").append(what).append("\n").append(detail));
}

/// The event as the log gives it back, which it has to.
Event through_the_log(const Event& event);

/// Strictly so, and in valid UTF-8.
[[nodiscard]] bool is_valid_json(std::string_view text);

}  // namespace tgrun::fuzz
