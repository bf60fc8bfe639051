#include "cli/stored_output.hpp"

#include "cli/terminal/console.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {

Result<> print_stored_output(const Path& file, Ending ending, std::string_view if_absent) {
  // A last line is held back while it is short, so that a terminal gets no character in two halves.
  constexpr std::size_t max_held_bytes = 65536;
  std::string held;
  char last = '\n';
  const auto print = [&](std::string_view chunk) {
    last = chunk.back();
    held += chunk;
    std::size_t whole = held.rfind('\n') + 1;
    if (held.size() - whole > max_held_bytes) whole = held.size();
    print_data(std::string_view(held).substr(0, whole));
    held.erase(0, whole);
    return output_is_whole();
  };
  if (path_exists(file)) {
    TGRUN_TRY(read_chunks(file, print));
  } else if (!if_absent.empty()) {
    print(if_absent);
  }
  print_data(ending == Ending::line_feed && last != '\n' ? held + '\n' : held);
  return {};
}

void write_stored_output(JsonWriter& json, std::string_view name, const Path& file,
                         std::string_view if_absent) {
  json.field(name, read_excerpt(file, max_json_text_bytes).value_or(std::string(if_absent)));
  json.field(std::string(name) + "_file", path_if_there(file));
}

std::optional<std::string> path_if_there(const Path& file) {
  return path_exists(file) ? std::optional(repair_utf8(file.native())) : std::nullopt;
}

}  // namespace tgrun::cli
