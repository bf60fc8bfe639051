#pragma once

#include <expected>
#include <string_view>
#include <utility>

#include "messages/step_result.hpp"
#include "runtime/base/json/json_reader.hpp"

namespace tgrun {

template <class T = void>
using OrFault = std::expected<T, Fault>;

/// For TGRUN_TRY.
template <class T>
T value_of(OrFault<T>&& result) {
  return *std::move(result);
}

}  // namespace tgrun

namespace tgrun::acp {

inline constexpr int auth_required = -32000;

/// What an agent's words on an error mean. They may hold an HTTP status.
[[nodiscard]] Fault fault_in(std::string_view text);

/// What the `error` of an answer means. The protocol has a code only for a missing login, so the rest goes by
/// the words.
[[nodiscard]] Fault fault_of_error(JsonValue error);

}  // namespace tgrun::acp
