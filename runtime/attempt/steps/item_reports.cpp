#include "runtime/attempt/steps/item_reports.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/code_fence.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/plan/limits.hpp"

namespace tgrun {
namespace {

/// git writes a name with an unusual character as C does: `"caf\303\251.js"`.
std::string without_gits_quotes(std::string_view line) {
  constexpr std::string_view letters = "abtnvfr";
  if (line.size() < 2 || !line.starts_with('"') || !line.ends_with('"') || !line.contains('\\'))
    return std::string(line);
  std::string name;
  for (std::string_view rest = line.substr(1, line.size() - 2); !rest.empty(); rest.remove_prefix(1)) {
    if (rest.size() < 2 || !consume(rest, "\\")) {
      name += rest.front();
    } else if (rest.size() >= 3 && std::ranges::all_of(rest.substr(0, 3), is_digit)) {
      name += static_cast<char>(((rest[0] - '0') * 64) + ((rest[1] - '0') * 8) + (rest[2] - '0'));
      rest.remove_prefix(2);
    } else {
      name += letters.contains(rest.front()) ? static_cast<char>('\a' + letters.find(rest.front()))
                                             : rest.front();
    }
  }
  return name;
}

/// Without its bullet or its number, and the backticks around it.
std::string_view bare_item(std::string_view line) {
  std::string_view rest = trim_start(line, "0123456789");
  const bool is_numbered = rest.size() < line.size();
  if (is_numbered ? consume(rest, ". ") || consume(rest, ") ") : consume(rest, "- ") || consume(rest, "* "))
    line = trim(rest);
  const bool is_quoted = line.starts_with('`') && line.ends_with('`') && !line.starts_with("```");
  return is_quoted ? trim(line, "`") : line;
}

struct WorkersList {
  std::vector<std::string_view> lines;
  std::size_t blocks = 0;
  bool is_cut_off = false;
};

/// The lines of its blocks of the kind `items`. With no such block, all that is outside a commit message.
WorkersList workers_list(std::string_view report) {
  WorkersList listed;
  WorkersList others;
  CodeFence fence;
  std::string kind;
  for (std::string_view line : split(report, '\n')) {
    line = trim(line);
    if (fence.toggles(line)) {
      kind = to_lower(trim(line, "`~ "));
      if (kind == "items") ++listed.blocks;
    } else if (kind != "commit" && !line.empty()) {
      (kind == "items" ? listed : others).lines.push_back(line);
    }
  }
  listed.is_cut_off = kind == "items";
  return listed.blocks > 0 ? listed : others;
}

bool reads_as_prose(std::string_view line) {
  const bool ends_sentence = line.ends_with('.') || line.ends_with('!') || line.ends_with('?');
  return line.ends_with(':') || (ends_sentence && line != ".") || line.starts_with('|') ||
         line.starts_with('<') || contains_any(line, {"`", "**"});
}

std::vector<std::string> parse_list(std::string_view report, bool is_workers) {
  consume(report, byte_order_mark);
  const std::string text = replace_all(report, std::string_view("\0", 1), "\n");  // As of `find -print0`.
  std::vector<std::string> items;
  std::unordered_set<std::string_view> seen;
  for (const std::string_view line : is_workers ? workers_list(text).lines : split(text, '\n')) {
    if (items.size() > limits::items) break;
    const std::string_view item = trim(is_workers ? bare_item(line) : line);
    if (!item.empty() && seen.insert(item).second) items.push_back(without_gits_quotes(item));
  }
  return items;
}

}  // namespace

std::string flaw_in_list(std::string_view report, WorkerKind author) {
  constexpr std::string_view no_block = "its report has no code block of the kind `items`";
  constexpr std::size_t max_quoted = 100;
  const WorkersList list = workers_list(report);
  const bool may_be_script = author == WorkerKind::command || author == WorkerKind::callback;
  if (list.blocks == 0 && !may_be_script) return std::string(no_block);
  if (list.blocks > 1)
    return "its report has several code blocks of the kind `items`. Give the whole list in one";
  if (list.is_cut_off) return "its code block of the kind `items` is not closed";
  std::unordered_map<std::string_view, std::string_view> line_of_item;
  for (const std::string_view line : list.lines) {
    if (line == "[" || line.starts_with("[\""))
      return "its list is in JSON. Give an item a line, with no quotes";
    if (list.blocks == 0 && reads_as_prose(bare_item(line)))
      return fmt::format(R"({}, and "{}" reads as prose)", no_block, headline(line, max_quoted));
    const std::string_view earlier = line_of_item.try_emplace(bare_item(line), line).first->second;
    if (earlier != line && is_digit(earlier.front()) && is_digit(line.front())) {
      return fmt::format(
          R"(its list has "{}" and "{}". Leave out the numbers, or put each item that has one in backticks)",
          headline(earlier, max_quoted), headline(line, max_quoted));
    }
  }
  return {};
}

Result<std::vector<std::string>> read_list(const ListOrder& order, Reports& reports) {
  constexpr std::size_t max_bytes = 16 * limits::mebibyte;
  std::vector<std::string> items;
  std::unordered_set<std::string> seen;
  for (const std::string& task : order.tasks) {
    const std::string report = TGRUN_TRY(reports.read_as_stored(task, max_bytes));
    for (std::string& item : parse_list(report, order.is_workers)) {
      if (seen.insert(item).second) items.push_back(std::move(item));
    }
    if (items.size() > limits::items) break;
  }
  return items;
}

Result<std::string> join_reports(const Plan& plan, std::string_view fan_out, Reports& reports,
                                 std::size_t max_bytes) {
  constexpr std::size_t least_share = 100;
  std::vector<const TaskSpec*> items;
  for (const TaskSpec& task : plan.tasks) {
    if (task.fan_out() == fan_out && !task.is_unlisted()) items.push_back(&task);
  }
  if (items.empty()) return "The list was empty, so there was nothing to do.\n";
  std::string joined;
  const std::size_t share = std::max(max_bytes / items.size(), least_share);
  for (const TaskSpec* item : items) {
    const std::string report = TGRUN_TRY(reports.read(item->id, share));
    joined += fmt::format("{}## {}\n", joined.empty() ? "" : "\n", item->options->item.value_or(Item()).text);
    if (!trim(report).empty()) joined += fmt::format("\n{}\n", trim(report, "\r\n"));
  }
  return joined;
}

}  // namespace tgrun
