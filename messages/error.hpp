#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <utility>

namespace tgrun {

/// Why something could not be done, worded for the user: the place, the cause and the way out.
struct Error {
  enum class Kind : std::uint8_t {
    bad_input,    ///< The plan or the call is wrong.
    cannot_go_on  ///< The store or the machine stands in the way; the same call may work later.
  };

  Kind kind = Kind::bad_input;
  std::string message;
};

template <class T = void>
using Result = std::expected<T, Error>;

[[nodiscard]] inline std::unexpected<Error> bad_input(std::string message) {
  return std::unexpected(Error{Error::Kind::bad_input, std::move(message)});
}

[[nodiscard]] inline std::unexpected<Error> cannot_go_on(std::string message) {
  return std::unexpected(Error{Error::Kind::cannot_go_on, std::move(message)});
}

/// For TGRUN_TRY, whose caller may have no use for the value.
template <class T>
T value_of(Result<T>&& result) {
  return *std::move(result);
}

}  // namespace tgrun

/// The value of a Result; on an error, returns that error from the enclosing function. Keep it out of a
/// braced list: on that return, g++ does not destroy the elements before it.
#define TGRUN_TRY(...)                                        \
  __extension__({                                             \
    auto tgrun_tried = (__VA_ARGS__);                         \
    if (!tgrun_tried) {                                       \
      return std::unexpected(std::move(tgrun_tried).error()); \
    }                                                         \
    ::tgrun::value_of(std::move(tgrun_tried));                \
  })
