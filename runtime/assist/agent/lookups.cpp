#include "runtime/assist/agent/lookups.hpp"

#include <fmt/format.h>

#include "runtime/attempt/memory/memory.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun::agent {

Tool recall_tool(const Path& memory, const std::string& own_run) {
  return {
      {"recall", "Search what earlier runs in this project did, which checks held, and why tasks failed.",
       R"({"type":"object","properties":{"query":{"type":"string","description":"A few words"}},"required":["query"]})"},
      [memory, own_run](JsonValue arguments) -> Result<std::string> {
        constexpr std::size_t max_entries = 5;
        const std::string query = TGRUN_TRY(text_argument(arguments, "query"));
        std::string text;
        for (const MemoryEntry& entry :
             TGRUN_TRY(TGRUN_TRY(Memory::open_to_read(memory, own_run)).search(query, max_entries)))
          text += fmt::format("[{} {}] {}\n\n", name_of(entry.kind), entry.id, entry.text);
        return text.empty() ? "Nothing is remembered of that." : text;
      }};
}

Tool expand_tool(const Path& reports, std::size_t max_bytes) {
  return {spec_of("expand", "Read the whole report of a task that yours depends on, from a byte offset.",
                  "task:string offset:integer?"),
          [reports, max_bytes](JsonValue arguments) -> Result<std::string> {
            const std::string task(trim_start(TGRUN_TRY(text_argument(arguments, "task")), "#"));
            if (reports.empty() || task.empty() || task.contains('/') || task.starts_with('.') ||
                !path_exists(reports / task))
              return bad_input("your task has no dependency of that id");
            return read_part(reports / task, json_count(arguments["offset"]), max_bytes);
          }};
}

Result<std::string> read_part(const Path& file, std::size_t offset, std::size_t max_bytes) {
  constexpr std::size_t max_character_bytes = 4;
  std::string text;
  const auto take = [&](std::string_view chunk) {
    return text.append(chunk).size() < max_bytes + max_character_bytes;
  };
  TGRUN_TRY(read_chunks(file, take, offset));
  std::size_t end = std::min(max_bytes, text.size());
  while (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U)
    ++end;  // To the end of a character.
  if (end == text.size()) return text;
  std::error_code error;
  return text.substr(0, end) +
         fmt::format("\n[More at offset {} of {}.]", offset + end, file_size(file, error));
}

}  // namespace tgrun::agent
