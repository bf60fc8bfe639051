#include "runtime/core/plan/items.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_set>

#include <fmt/format.h>
#include <xxhash.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/placeholders.hpp"
#include "runtime/base/text/references.hpp"
#include "runtime/core/plan/diagnostics.hpp"
#include "runtime/core/plan/filling.hpp"
#include "runtime/core/plan/limits.hpp"

namespace tgrun {
namespace {

/// `src-a.js` for `src/a.js`. A long one keeps its end, where paths differ.
std::string slug_of(std::string_view item) {
  constexpr std::size_t max_bytes = 60;
  std::string slug;
  for (const char c : item) {
    if (is_alnum(c) || c == '_' || (c == '.' && !slug.ends_with('.'))) {
      slug += c;
    } else if (!slug.ends_with('-')) {
      slug += '-';
    }
  }
  const std::string_view whole = trim(slug, ".-");
  return std::string(trim(whole.substr(whole.size() - std::min(whole.size(), max_bytes)), ".-"));
}

std::string id_for_item(const std::string& fan_out, std::string_view item,
                        const std::unordered_set<std::string>& taken) {
  const std::string slug = slug_of(item);
  std::string id = fmt::format("{}.{}", fan_out, slug);
  for (std::uint64_t seed = 0; id.ends_with('.') || taken.contains(id); ++seed) {
    id = fmt::format("{}.{}{}{:06x}", fan_out, slug, slug.empty() ? "" : "-",
                     XXH3_64bits_withSeed(item.data(), item.size(), seed) & 0xFFFFFFU);
  }
  return id;
}

bool names_item(std::string_view text) {
  return std::ranges::count(placeholders_in(text), item_name) > 0;
}

bool reads_whole_report(const TaskSpec& fan_out, std::string_view dependency) {
  bool is_named = false;
  std::ignore = substitute_references(fan_out.prompt, fan_out.deps, [&](std::string_view id) {
    is_named |= id == dependency;
    return std::string();
  });
  const auto reads_reports = [](std::string_view command) { return command.contains("TGRUN_OUTPUTS"); };
  return is_named || reads_reports(fan_out.run) ||
         std::ranges::any_of(fan_out.options->validation, reads_reports, &Check::run);
}

bool also_goes_over(const TaskSpec& other, const TaskSpec& fan_out, const std::string& item) {
  const auto& list = other.options->for_each;
  return list && list->source == fan_out.list_source() &&
         (!list->source.empty() || std::ranges::count(list->items, item) > 0);
}

/// Whether the item needs only its own part of the dependency: that gives the list, or has the item too.
bool is_taken_by_item(const Plan& plan, const TaskSpec& fan_out, const std::string& item,
                      const std::string& dependency) {
  const auto other = std::ranges::find(plan.tasks, dependency, &TaskSpec::id);
  const bool is_earlier_stage = other != plan.tasks.end() && also_goes_over(*other, fan_out, item);
  return (dependency == fan_out.list_source() || is_earlier_stage) &&
         !reads_whole_report(fan_out, dependency);
}

}  // namespace

Result<TaskSpec> task_for_item(const Plan& plan, const TaskSpec& fan_out, Item item, std::string id) {
  TaskSpec task = fan_out;
  TaskOptions& own = task.options.edit();
  task.id = std::move(id);
  std::erase_if(task.deps, std::bind_front(is_taken_by_item, std::cref(plan), std::cref(fan_out), item.text));
  if (!task.prompt.empty() && !names_item(task.prompt))
    task.prompt = fmt::format("{}\n\nDo this for one item only: ${{item}}\n", trim(task.prompt));
  if (!own.title.empty() && !names_item(own.title)) own.title += ": ${item}";
  own.for_each.reset();
  own.item = std::move(item);
  return with_values(plan, std::move(task));
}

Result<> add_items(Plan& plan, TaskIndex fan_out, std::span<const std::string> items) {
  const TaskSpec pattern = plan.tasks[fan_out];
  std::unordered_set<std::string> ids;
  std::unordered_set<std::string> known;
  for (const TaskSpec& task : plan.tasks) {
    if (task.id.starts_with(pattern.id)) ids.insert(task.id);
    if (const auto& item = task.options->item; item && item->of == pattern.id) known.insert(item->text);
  }
  for (const std::string& item : items) {
    if (!known.insert(item).second) continue;
    const std::string& id = *ids.insert(id_for_item(pattern.id, item, ids)).first;
    auto task = task_for_item(plan, pattern, {item, pattern.id}, id);
    if (!task) return bad_input(fmt::format("for the item {}, {}", in_quotes(item), task.error().message));
    plan.tasks.push_back(std::move(*task));
  }
  if (plan.tasks.size() > limits::tasks)
    return bad_input("the plan would be over the limit of 1,000,000 tasks");
  return {};
}

std::optional<Plan> with_known_item_ids(const Plan& plan, const Plan& earlier) {
  std::map<std::pair<std::string_view, std::string_view>, std::string_view> known;
  std::unordered_set<std::string> taken;
  for (const TaskSpec& task : plan.tasks) {
    if (!task.options->item) taken.insert(task.id);
  }
  for (const TaskSpec& task : earlier.tasks) {
    if (const auto& item = task.options->item; item && taken.insert(task.id).second)
      known[{item->of, item->text}] = task.id;
  }
  std::optional<Plan> changed;
  for (const TaskIndex task : plan.tasks.indices()) {
    const auto& item = plan.tasks[task].options->item;
    if (!item) continue;
    const auto found = known.find({item->of, item->text});
    std::string id(found == known.end() ? *taken.insert(id_for_item(item->of, item->text, taken)).first
                                        : found->second);
    if (id != plan.tasks[task].id)
      (changed ? *changed : changed.emplace(plan)).tasks[task].id = std::move(id);
  }
  return changed;
}

Result<> check_items(std::span<const std::string> items) {
  if (items.size() > limits::items) return bad_input("it is over the limit of 10,000 items");
  for (const std::string& item : items) {
    if (item.size() > limits::item_bytes)
      return bad_input(
          fmt::format("the item {} is over the limit of 4,096 bytes", in_quotes(repair_utf8(item))));
    if (!is_utf8(item) || item.contains('\0'))
      return bad_input(fmt::format("the item {} is not UTF-8 text", in_quotes(repair_utf8(item))));
  }
  return {};
}

}  // namespace tgrun
