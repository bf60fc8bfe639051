#include "runtime/attempt/steps/item_reports.hpp"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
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

/// The lines of its last block of the kind `items`. With no such block, all that is outside a commit message.
std::vector<std::string_view> workers_lines(std::string_view report) {
  std::optional<std::vector<std::string_view>> listed;
  std::vector<std::string_view> others;
  std::optional<std::string> block;
  for (std::string_view line : split(report, '\n')) {
    line = trim(line);
    if (line.starts_with("```")) {
      block = block ? std::nullopt : std::optional(to_lower(trim(line, "` ")));
      if (block == "items") listed.emplace();
    } else if (block == "items" && listed) {
      listed->push_back(line);
    } else if (block != "commit") {
      if (!block && (consume(line, "- ") || consume(line, "* "))) line = trim(line, "` ");
      others.push_back(line);
    }
  }
  return listed.value_or(others);
}

}  // namespace

std::vector<std::string> parse_list(std::string_view report, bool is_workers) {
  consume(report, byte_order_mark);
  const std::string text = replace_all(report, std::string_view("\0", 1), "\n");  // As of `find -print0`.
  std::vector<std::string> items;
  std::unordered_set<std::string_view> seen;
  for (const std::string_view line : is_workers ? workers_lines(text) : split(text, '\n')) {
    if (items.size() > limits::items) break;
    if (!trim(line).empty() && seen.insert(trim(line)).second)
      items.push_back(without_gits_quotes(trim(line)));
  }
  return items;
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

Result<std::string> join_reports(const ExecutorOrder& order, Reports& reports) {
  constexpr std::size_t max_bytes = 128 * limits::mebibyte;
  if (order.items.empty()) return "The list was empty, so there was nothing to do.\n";
  std::string joined;
  for (const TaskIndex task : order.items) {
    const TaskSpec& spec = order.dispatch.plan->tasks[task];
    const std::string report = TGRUN_TRY(reports.read(spec.id, max_bytes / order.items.size()));
    joined += fmt::format("{}## {}\n", joined.empty() ? "" : "\n", spec.options->item.value_or(Item()).text);
    if (!trim(report).empty()) joined += fmt::format("\n{}\n", trim(report, "\r\n"));
  }
  return joined;
}

}  // namespace tgrun
