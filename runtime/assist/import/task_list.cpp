#include "runtime/assist/import/task_list.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

std::string UniqueIds::unique(const ListedTask& task, Diagnostics& diagnostics) {
  const auto [first, is_new] = taken_.try_emplace(task.id, Use{task.location.line});
  if (is_new) return task.id;
  std::string id = task.id;
  while (!taken_.try_emplace(id, Use{task.location.line}).second)
    id = fmt::format("{}-{}", task.id, ++first->second.count);
  diagnostics.warn(task.location, fmt::format("the id {} is taken on line {}, so this task is called {}",
                                              in_quotes(task.id), first->second.line, id));
  return id;
}

void add_paragraph(std::string& prompt, std::string_view heading, std::string_view text) {
  if (trim(text).empty()) return;
  if (!prompt.empty()) prompt += '\n';
  if (!heading.empty()) prompt.append(heading).append(":\n");
  // With a space at the end of a line, YAML could not hold the text as a readable block.
  for (const std::string_view line : split(trim(text), '\n'))
    prompt.append(line.substr(0, line.find_last_not_of(whitespace) + 1)).push_back('\n');
}

}  // namespace tgrun
