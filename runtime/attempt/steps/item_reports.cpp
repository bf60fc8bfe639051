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

bool reads_as_sentence(std::string_view line) {
  return line.ends_with(':') || (line.contains(' ') && std::string_view(".!?").contains(line.back()));
}

/// The clearest list that the report has: its blocks of the kind `items`, its other code blocks, its bullets,
/// or else all its lines. Each line is paid for, so prose is not taken for a list.
Result<std::vector<std::string_view>> workers_lines(std::string_view report) {
  std::optional<std::vector<std::string_view>> listed;
  std::vector<std::string_view> fenced;
  std::vector<std::string_view> bullets;
  std::vector<std::string_view> others;
  std::optional<std::string> block;
  for (std::string_view line : split(report, '\n')) {
    line = trim(line);
    if (line.empty()) continue;
    if (line.starts_with("```")) {
      block = block ? std::nullopt : std::optional(to_lower(trim(line, "` ")));
      if (block == "items" && !listed) listed.emplace();
    } else if (block == "items" && listed) {
      listed->push_back(line);
    } else if (block) {
      if (is_one_of(*block, "text txt") || block->empty()) fenced.push_back(line);
    } else if (consume(line, "- ") || consume(line, "* ")) {
      bullets.push_back(trim(line, "` "));
    } else {
      others.push_back(line);
    }
  }
  if (listed) return *listed;
  if (fenced.empty() != bullets.empty()) return fenced.empty() ? bullets : fenced;
  if (fenced.empty() && !others.empty() && std::ranges::none_of(others, reads_as_sentence)) return others;
  if (trim(report).empty()) return others;
  return bad_input("its worker's report has no code block of the kind `items`, and is no plain list");
}

Result<std::vector<std::string>> parse_list(std::string_view report, bool is_workers) {
  consume(report, byte_order_mark);
  const std::string text = replace_all(report, std::string_view("\0", 1), "\n");  // As of `find -print0`.
  std::vector<std::string> items;
  std::unordered_set<std::string_view> seen;
  const auto lines = is_workers ? TGRUN_TRY(workers_lines(text)) : split(text, '\n');
  for (const std::string_view line : lines) {
    if (items.size() > limits::items) break;
    if (!trim(line).empty() && seen.insert(trim(line)).second)
      items.push_back(without_gits_quotes(trim(line)));
  }
  return items;
}

}  // namespace

Result<std::vector<std::string>> read_list(const ListOrder& order, Reports& reports) {
  constexpr std::size_t max_bytes = 16 * limits::mebibyte;
  std::vector<std::string> items;
  std::unordered_set<std::string> seen;
  for (const std::string& task : order.tasks) {
    const std::string report = TGRUN_TRY(reports.read_as_stored(task, max_bytes));
    for (std::string& item : TGRUN_TRY(parse_list(report, order.is_workers))) {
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
