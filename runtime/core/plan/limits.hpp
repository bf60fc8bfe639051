#pragma once

#include <cstddef>

namespace tgrun::limits {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

inline constexpr std::size_t tasks = 1'000'000;
inline constexpr std::size_t items = 10'000;
inline constexpr std::size_t item_bytes = 4096;
inline constexpr std::size_t json_bytes = 256 * mebibyte;
inline constexpr std::size_t yaml_bytes = 32 * mebibyte;
inline constexpr std::size_t yaml_punctuation = 500'000;
inline constexpr std::size_t levels = 64;
inline constexpr std::size_t values = 32'000'000;

inline constexpr std::size_t memory_mib = std::size_t{1} << 30;

/// An id becomes part of file names, which end at 255 bytes.
inline constexpr std::size_t id_bytes = 200;

/// Linux passes at most 128 KiB in one argument or variable.
inline constexpr std::size_t argument_bytes = 130'000;

}  // namespace tgrun::limits
