#include "runtime/assist/planner/plan_rewrite.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/plan/keys.hpp"
#include "runtime/core/plan/source_parser.hpp"
#include "runtime/core/plan/yaml_writer.hpp"
#include "runtime/machine/loader/plan_parts.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

void copy_value(YamlWriter& yaml, const Node& node, std::string_view key);

/// In the order of `known`, and without what is empty or is ignored in a plan.
void copy_entries(YamlWriter& yaml, const Node& map, std::span<const Key> known,
                  std::initializer_list<std::string_view> left_out = {}) {
  std::multimap<std::ptrdiff_t, std::pair<std::string, const Node*>> entries;
  std::set<std::string_view> settled(left_out);
  map.for_each_entry([&](const Node& key, const Node& value) {
    const auto found = std::ranges::find(known, normalized(key.text()), &Key::spelling);
    if (found == known.end() || found->is_ignored) return;
    const std::string_view name = found->name();
    // As in the loader, a key that is merged in gives way to one of the same meaning, even an empty one.
    if (settled.insert(name).second && !value.is(Node::Kind::null))
      entries.emplace(found - known.begin(), std::pair(name, &value));
  });
  for (const auto& [position, entry] : entries)
    copy_value(yaml.text(entry.first), *entry.second, entry.first);
}

void copy_value(YamlWriter& yaml, const Node& node, std::string_view key) {
  static const std::map<std::string_view, std::span<const Key>> maps{{"validation", keys::of<Check>},
                                                                     {"resources", keys::of<Resources>},
                                                                     {"phases", keys::of<Phase>},
                                                                     {"setup", keys::of<Setup>},
                                                                     {"sandbox", keys::of<SandboxSpec>}};
  const auto children = node.children();
  if (node.is(Node::Kind::list)) {
    const bool is_short = std::ranges::all_of(
        children, [](const Node& item) { return item.is(Node::Kind::text) && !item.text().contains(' '); });
    yaml.list(
        [&] {
          for (const Node& item : children) copy_value(yaml, item, key);
        },
        is_short ? YamlWriter::Layout::line : YamlWriter::Layout::block);
  } else if (node.is(Node::Kind::map) && maps.contains(key)) {
    yaml.map([&] {
      if (key == "sandbox") yaml.field("mode", "required");
      copy_entries(yaml, node, maps.at(key), {"mode"});
    });
  } else if (node.is(Node::Kind::map) && key == "inputs") {
    yaml.map([&] {
      node.for_each_entry([&](const Node& name, const Node& input) {
        yaml.text(name.text()).map([&] {
          if (input.is(Node::Kind::map)) copy_entries(yaml, input, keys::of<Input>);
        });
      });
    });
  } else if (node.is(Node::Kind::map)) {
    yaml.map([&] {
      node.for_each_entry(
          [&](const Node& name, const Node& value) { copy_value(yaml.text(name.text()), value, {}); });
    });
  } else {
    yaml.text(node.text());
  }
}

/// `tasks` is a list, or a map by id.
void for_each_task(const Field& tasks,
                   const std::function<void(const std::string& id, const Node&, const Fields&)>& visit) {
  const bool is_by_id = tasks.node().is(Node::Kind::map);
  for (const Field& task : is_by_id ? tasks.entries() : tasks.items()) {
    const Fields fields(task.node(), keys::of<TaskSpec>, "a task", task.diagnostics());
    if (task.node().is(Node::Kind::map))
      visit(is_by_id ? std::string(task.key().text()) : fields["id"].text(), task.node(), fields);
  }
}

/// The plan's, and then the task's own in their place or after them.
void copy_services(YamlWriter& yaml, const Field& plans, const Field& own) {
  auto services = plans.entries();
  for (const Field& service : own.entries()) {
    const auto same =
        std::ranges::find(services, service.key().text(), [](const Field& one) { return one.key().text(); });
    (same == services.end() ? services.emplace_back() : *same) = service;
  }
  if (services.empty()) return;
  yaml.text("services").map([&] {
    for (const Field& service : services) copy_value(yaml.text(service.key().text()), service.node(), {});
  });
}

/// Under the user's own gate, no task keeps a key that would let it change that gate's tests. The plan's
/// services go to each of the model's tasks, so that none runs beside that gate.
void copy_tasks(YamlWriter& yaml, const Fields& plan, bool has_gate) {
  for_each_task(plan["tasks"], [&](const std::string& id, const Node& task, const Fields& fields) {
    yaml.map([&] {
      yaml.field("id", id);
      if (has_gate) {
        copy_entries(yaml, task, keys::of<TaskSpec>, {"id", "may_change", "red_until", "services"});
        copy_services(yaml, plan["services"], fields["services"]);
      } else {
        copy_entries(yaml, task, keys::of<TaskSpec>, {"id"});
      }
    });
  });
}

/// It passes the reports of the final tasks on, since it takes their place as the plan's end.
void add_last_gate(YamlWriter& yaml, const Field& tasks, const std::string& gate) {
  std::vector<std::string> finals;
  std::set<std::string> needed;
  for_each_task(tasks, [&](const std::string& id, const Node& /*task*/, const Fields& fields) {
    finals.push_back(id);
    for (const std::string& dependency : fields["deps"].names()) needed.insert(dependency);
  });
  std::string id = "gate";
  while (std::ranges::count(finals, id) > 0) id.insert(0, "last-");
  std::erase_if(finals, [&](const std::string& one) { return needed.contains(one); });
  std::string command = "cat";
  for (const std::string& one : finals) command += " \"$TGRUN_OUTPUTS\"/" + shell_word(one);
  yaml.map([&] {
    yaml.field("id", id);
    yaml.field("run", command);
    yaml.field("deps", finals);
    yaml.text("validation").map([&] { yaml.field("run", gate); });
    yaml.field("max_attempts", "1");
  });
}

}  // namespace

Result<std::string> rewrite_plan(std::string_view source, bool is_in_repository, const std::string& gate,
                                 const std::string& goal, const OfferedSetup& setup) {
  Diagnostics diagnostics("the plan");
  Document document(diagnostics);
  const Node root =
      parse_source(source, document, diagnostics) ? unwrap(document.last(), diagnostics) : Node();
  const Fields fields(root, keys::of<Plan>, "the plan", diagnostics);
  if (diagnostics.has_errors() || !fields["tasks"]) return bad_input(std::string(trim(diagnostics.text())));

  YamlWriter yaml;
  yaml.map([&] {
    // The user's words stay as they are, also where they look like an input.
    const bool has_inputs = fields["inputs"] && !fields["inputs"].node().children().empty();
    yaml.field("goal", has_inputs ? replace_all(goal, "${", "$${") : goal);
    copy_entries(yaml, root, keys::of<Plan>,
                 {"tasks", "isolation", setup.is_users ? "setup" : "", goal.empty() ? "" : "goal",
                  gate.empty() ? "" : "may_change", gate.empty() ? "" : "services"});
    if (!fields["sandbox"]) yaml.field("sandbox", "required");
    if (is_in_repository) yaml.field("isolation", "worktree");
    if (setup.is_users || !fields["setup"]) yaml.field("setup", setup.run);
    yaml.text("tasks").list([&] {
      copy_tasks(yaml, fields, !gate.empty());
      if (!gate.empty()) add_last_gate(yaml, fields["tasks"], gate);
    });
  });
  return yaml.finish();
}

}  // namespace tgrun
