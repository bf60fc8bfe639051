#include "runtime/attempt/memory/memory.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/table.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/local_time.hpp"

namespace tgrun::cli {
namespace {

using Entries = std::vector<MemoryEntry>;

void write_entry(JsonWriter& json, const MemoryEntry& entry) {
  json.field("id", entry.id);
  json.field("kind", entry.kind);
  json.field("run", entry.run);
  json.field("task", or_null(entry.task));
  json.field("created", entry.created);
  json.field("text", entry.text);
}

std::string day_of(const MemoryEntry& entry) {
  return fmt::format("{:%Y-%m-%d}", local_time(entry.created));
}

std::string overview_of(const Entries& entries, const std::vector<Entries>& candidates) {
  constexpr std::size_t max_rows = 30;
  constexpr std::size_t max_text_bytes = 110;
  std::vector<Row> rows{{"ID", "KIND", "DAY", "ABOUT"}};
  for (const MemoryEntry& entry : entries | std::views::take(max_rows))
    rows.push_back({std::to_string(entry.id), std::string(name_of(entry.kind)), day_of(entry),
                    headline(entry.text, max_text_bytes)});
  std::string text = format_table(std::move(rows));
  if (entries.size() > max_rows)
    text +=
        fmt::format("And {} older, which `tgrun memory search WORDS` finds.\n", entries.size() - max_rows);
  for (const Entries& lessons : candidates) {
    text += fmt::format(
        "\nA skill candidate: this has happened {} times. To make it a skill: tgrun memory accept {}\n{}",
        lessons.size(), lessons.back().id, indented(lessons.back().text, "  "));
  }
  return text;
}

Result<Entries> named_entries(const Path& file, const std::vector<std::string>& words) {
  const Entries all = TGRUN_TRY(TGRUN_TRY(Memory::open_to_read(file)).entries());
  Entries named;
  for (const std::string& word : words) {
    const auto found = std::ranges::find(all, parse_number<std::int64_t>(word).value_or(0), &MemoryEntry::id);
    if (found == all.end())
      return bad_input(fmt::format("the memory has no entry \"{}\"; `tgrun memory` lists them", word));
    if (std::ranges::count(named, found->id, &MemoryEntry::id) == 0) named.push_back(*found);
  }
  return named;
}

Result<int> list_entries(const Path& file, bool wants_json) {
  const Memory memory = TGRUN_TRY(Memory::open_to_read(file));
  const Entries entries = TGRUN_TRY(memory.entries());
  const auto candidates = TGRUN_TRY(memory.skill_candidates());
  if (wants_json) {
    print_json([&](JsonWriter& json) {
      json.field("file", repair_utf8(file.native()));
      json.key("entries").objects(entries, std::bind_front(write_entry, std::ref(json)));
      json.key("candidates").objects(candidates, [&](const Entries& lessons) {
        json.field("id", lessons.back().id);
        json.field("lessons", lessons | std::views::transform(&MemoryEntry::id));
      });
    });
  } else {
    entries.empty() ? print_note("This project's memory is empty. It learns at the end of each run.\n")
                    : print_result(overview_of(entries, candidates));
  }
  return exit_status::ok;
}

int print_entries(const Entries& entries, bool wants_json) {
  if (wants_json) {
    print_json(entries, write_entry);
    return exit_status::ok;
  }
  std::string text;
  for (const MemoryEntry& entry : entries)
    text += fmt::format("{}{} {}, from run {} on {}\n{}", text.empty() ? "" : "\n", name_of(entry.kind),
                        entry.id, entry.run, day_of(entry), indented(entry.text, "  "));
  text.empty() ? print_note("Nothing is remembered of that.\n") : print_result(text);
  return exit_status::ok;
}

Result<int> accept_lesson(const MemoryEntry& lesson, bool wants_json) {
  const Path file =
      TGRUN_TRY(TGRUN_TRY(open_engine())->accept_lesson(std::filesystem::current_path(), lesson.id));
  if (wants_json) print_json({{"file", repair_utf8(file.native())}});
  print_note(fmt::format("Wrote {}. Workers will follow it, so put it in your own words.\n", file.native()));
  return exit_status::ok;
}

Result<int> forget_entries(const Path& file, const std::vector<std::string>& words, bool wants_json) {
  const bool forgets_all = words.size() == 1 && to_lower(words.front()) == "all";
  std::vector<std::int64_t> ids;
  const auto engine = TGRUN_TRY(open_engine());
  if (forgets_all) {
    TGRUN_TRY(engine->forget_all(std::filesystem::current_path()));
  } else {
    std::ranges::transform(TGRUN_TRY(named_entries(file, words)), std::back_inserter(ids), &MemoryEntry::id);
    TGRUN_TRY(engine->forget(std::filesystem::current_path(), ids));
  }
  if (wants_json) forgets_all ? print_json({{"forgotten", "all"}}) : print_json({{"forgotten", ids}});
  print_note(forgets_all ? "This project's memory is empty now.\n"
                         : fmt::format("Forgot {}.\n", fmt::join(ids, ", ")));
  return exit_status::ok;
}

Result<int> act_on_memory(const std::string& action, const std::vector<std::string>& words, bool json) {
  const Path file = Memory::file_of(TGRUN_TRY(Storage::of_user()).home(), std::filesystem::current_path());
  if (action == "list" && words.empty()) return list_entries(file, json);
  if (action == "search" && !words.empty()) {
    const Memory memory = TGRUN_TRY(Memory::open_to_read(file));
    return print_entries(TGRUN_TRY(memory.search(fmt::to_string(fmt::join(words, " ")), 20)), json);
  }
  if (action == "show" && !words.empty()) return print_entries(TGRUN_TRY(named_entries(file, words)), json);
  if (action == "accept" && words.size() == 1)
    return accept_lesson(TGRUN_TRY(named_entries(file, words)).front(), json);
  if (action == "forget" && !words.empty()) return forget_entries(file, words, json);
  return bad_input("memory takes list, search WORDS, show ID, accept ID, forget ID or forget all");
}

}  // namespace

Result<int> memory_command(Invocation& call) {
  std::string action = "list";
  std::vector<std::string> words;
  const Arguments arguments{
      {"ACTION", &action, "list (the default), search WORDS, show ID, accept ID, forget ID or forget all"},
      {"WORDS", &words, "What the action is for"},
      call.json_flag()};
  TGRUN_TRY(call.parse(arguments));
  auto status = act_on_memory(to_lower(action), words, call.wants_json());
  if (!status && contains_any(status.error().message, {"not a database", "malformed"}))
    status.error().message += ". `tgrun memory forget all` starts it anew.";
  return status;
}

}  // namespace tgrun::cli
