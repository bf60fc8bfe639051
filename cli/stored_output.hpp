#pragma once

#include <optional>

#include "runtime/base/io/file.hpp"
#include "runtime/base/json/json_writer.hpp"

// Showing the files of logs/ and outputs/, which may be of any size, and are absent when empty.

namespace tgrun::cli {

inline constexpr std::size_t max_json_text_bytes = 1'000'000;

enum class Ending : std::uint8_t { as_stored, line_feed };

[[nodiscard]] Result<> print_stored_output(const Path& file, Ending ending, std::string_view if_absent = {});

/// The field `name` with up to 1 MB of the text, and `<name>_file` with the path of all of it.
void write_stored_output(JsonWriter& json, std::string_view name, const Path& file,
                         std::string_view if_absent = {});

[[nodiscard]] std::optional<std::string> path_if_there(const Path& file);

}  // namespace tgrun::cli
