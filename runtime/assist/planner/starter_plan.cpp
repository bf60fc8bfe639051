#include "runtime/assist/planner/starter_plan.hpp"

#include <array>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include "runtime/assist/planner/plan_templates.hpp"
#include "runtime/assist/planner/project_commands.hpp"
#include "runtime/attempt/steps/preflight.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/loader/guard_reader.hpp"

namespace tgrun {
namespace {

/// The files that say what the project's CI checks, as items of a YAML list. No check here would miss them.
std::string pipelines_in(const Path& folder) {
  constexpr std::array names{".github/workflows", ".gitlab-ci.yml", ".circleci", "Jenkinsfile"};
  auto found = names | std::views::filter([&](const char* name) { return path_exists(folder / name); });
  return fmt::to_string(fmt::join(found, ", "));
}

/// Whether the project has said how git is to merge this file, whatever it has chosen.
bool has_merge_attribute(const Path& file, const Path& root) {
  constexpr std::size_t max_bytes = 1 << 20;
  const auto is_set_in = [&](const Path& attributes, const Path& folder) {
    const std::string text = replace_all(read_file(attributes, max_bytes).value_or(""), "\t", " ");
    return std::ranges::any_of(split(text, '\n'), [&](std::string_view line) {
      line = trim(line);
      std::string_view pattern = take_until(line, ' ');
      consume(pattern, "**/");
      const Path name = pattern.contains('/') ? file.lexically_relative(folder) : file.filename();
      return line.contains("merge") &&
             ::fnmatch(std::string(trim(pattern, "/")).c_str(), name.c_str(), 0) == 0;
    });
  };
  for (Path above = file.parent_path(); is_within(above, root); above = above.parent_path()) {
    if (is_set_in(above / ".gitattributes", above)) return true;
  }
  return is_set_in(root / ".git/info/attributes", root);
}

std::vector<std::string> changelogs_without_union(const Path& folder, const Path& root) {
  std::vector<std::string> names;
  for (const Path& file : list_folder(folder)) {
    std::error_code error;
    const bool is_changelog =
        is_one_of(to_lower(file.stem().native()),
                  "changelog changes history news release-notes release_notes releases") &&
        (!file.has_extension() ||
         is_one_of(to_lower(file.extension().native()), ".md .markdown .rst .txt .adoc"));
    if (is_changelog && is_regular_file(symlink_status(file, error)) && !has_merge_attribute(file, root))
      names.push_back(file.filename());
  }
  return names;
}

/// A JSON string is a YAML one too.
std::string as_yaml(std::string_view text) {
  std::string quoted;
  JsonWriter(quoted).value(repair_utf8(text));
  return quoted;
}

std::string worker_lines(const Path& folder) {
  const auto found = installed_agent_clis(folder);
  return fmt::format(
      "# Who does the work, unless --worker or your config names one. {}\n# worker: {}\n",
      found.empty() ? "No agent CLI is on PATH." : fmt::format("On PATH: {}.", fmt::join(found, ", ")),
      found.empty() ? "claude" : found.front());
}

constexpr std::string_view sample_tasks =
    R"(# A task may add tests, but has to pass the old ones as it found them. One that is meant to change them, as a
# rename is, says so: may_change: ["tests/**"]

# Two tasks to see it work. Put your own in their place.
tasks:
  - id: survey
    title: Find a gap in the tests
    agent: search
    prompt: >
      Find one small function that matters and has no test. Report where it is, and three cases that a test
      should cover.
  - id: cover
    title: Close it
    deps: [survey]
    agent: tester
    prompt: "Add the tests that this report asks for, in the style of the project: #survey"
    validation: The new tests assert the function's results, and no other test was weakened.
)";

std::string gate_lines(const std::string& check) {
  return "# tgrun runs these itself after every task, and none is done unless they pass.\n" +
         (check.empty() ? "# validation:\n#   - run: make test\n"
                        : fmt::format("validation:\n  - run: {}\n", as_yaml(check)));
}

/// As git names it from `folder`. The usual name stands in for a plan that is printed, or lies elsewhere.
std::string plan_name_in(const Path& folder, const std::string& file) {
  const Path path = (folder / file).lexically_normal();
  if (file == "-" || file.contains('\n') || !is_utf8(file) || !is_within(path, folder))
    return StarterChoices().file;
  return path.lexically_relative(folder);
}

}  // namespace

Result<StarterPlan> starter_plan(const Path& folder, const StarterChoices& choices) {
  ProjectCommands project = find_project_commands(folder, choices.gate);
  project.setup = choose_setup(choices.setup, folder, choices.gate);
  if (!choices.gate.empty()) project.check = choices.gate;
  const auto root = repository_around(folder);
  PlanTemplate shape{.tasks = std::string(sample_tasks)};
  std::string name = folder.filename();
  if (!choices.template_name.empty()) {
    shape = TGRUN_TRY(
        plan_template(choices.template_name, project, root.has_value(), plan_name_in(folder, choices.file)));
    name += ' ' + to_lower(choices.template_name);
  }

  std::string text = fmt::format("name: {}\n{}\n{}# budget_usd: 10  # Without one, a run stops at $50.\n\n",
                                 as_yaml(name), shape.inputs, worker_lines(folder));
  if (root && !project.setup.empty())
    text += fmt::format("# Prepares each attempt's own checkout.\nsetup: {}\n", as_yaml(project.setup));
  StarterPlan plan{.toolchain = project.toolchain,
                   .check = project.check,
                   .options = shape.options,
                   .advice = shape.advice,
                   .only_reads = shape.only_reads};
  if (!shape.only_reads) {
    if (const std::string pipelines = root ? pipelines_in(folder) : ""; !pipelines.empty())
      text += fmt::format("# No attempt may change these.\nprotect: [{}]\n", pipelines);
    text += gate_lines(project.check);
  }
  if (root && choices.template_name.empty()) plan.changelogs = changelogs_without_union(folder, *root);
  plan.text = fmt::format("{}\n\n{}", trim(text), shape.tasks);
  return plan;
}

}  // namespace tgrun
