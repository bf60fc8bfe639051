#pragma once

#include <optional>
#include <string_view>

#include "messages/step_result.hpp"
#include "runtime/machine/process/wall_clock.hpp"

namespace tgrun {

/// What a worker's final error means. `status` is the HTTP status, or 0 if it names none. Nothing that a tool
/// or the model printed belongs in `message`.
[[nodiscard]] Fault classify_error(int status, std::string_view message,
                                   std::optional<Duration> retry_after = {});

/// The wait that a Retry-After header asks for, in seconds or as a date.
[[nodiscard]] std::optional<Duration> read_retry_after(std::string_view header, Timestamp now);

/// The wait that an error's words ask for: "retry in 31.5s", "try again in 2 days 17 hours", "try again at
/// 7:58 PM".
[[nodiscard]] std::optional<Duration> wait_named_in(std::string_view message, Timestamp now);

}  // namespace tgrun
