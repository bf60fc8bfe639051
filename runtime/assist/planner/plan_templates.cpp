#include "runtime/assist/planner/plan_templates.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/suggestion.hpp"
#include "runtime/base/text/words.hpp"

namespace tgrun {
namespace {

// The texts are full of braces, so the project's test command takes the place of this word.
constexpr std::string_view tests_mark = "@TESTS@";

constexpr std::string_view bug_inputs = R"(goal: "Fix this bug: ${bug}"
inputs:
  bug: {description: "What goes wrong, and what should happen instead"}
)";

constexpr std::string_view bug_tasks = R"(tasks:
  - id: test
    agent: tester
    prompt: |
      Add the smallest test that shows this bug, where the project's test command will run it: ${bug}
      Report the test, and where you think the cause lies.
    validation:
      - run: @TESTS@
        expect: The new test fails because of the bug, and no other test fails.
    red_until: fix  # The test has to be red now. It lands with the fix, which may not change it.
  - id: fix
    title: "Fix: ${bug}"
    prompt: |
      Fix this bug: ${bug}
      The author of its test reports: #test
    validation: The cause is removed for every input of this kind, and nothing unrelated is changed.
)";

constexpr std::string_view bug_task_alone = R"(tasks:
  - id: fix
    title: "Fix: ${bug}"
    prompt: |
      Fix this bug: ${bug}
      Reproduce it first, and report how. If the project has tests, add one that fails without the fix.
    validation: The cause is removed for every input of this kind, and nothing unrelated is changed.
)";

constexpr std::string_view feature_inputs = R"(goal: "Add this feature: ${feature}"
inputs:
  feature: {description: What a user will be able to do}
)";

constexpr std::string_view feature_design = R"(tasks:
  - id: design
    agent: researcher
    prompt: |
      Design this feature, in the way that the project does such things: ${feature}
      Report the exact names and signatures, the behaviour with its edge cases, and the files to change.
)";

constexpr std::string_view feature_tasks = R"(  - id: tests
    deps: [design]
    agent: tester
    prompt: "Add tests for this design, where the project's test command will run them: #design"
    validation:
      - run: @TESTS@
        expect: The new tests fail because the feature is missing, and they cover the design's edge cases.
    red_until: build  # The tests have to be red now. They land with the feature, which may not change them.
  - id: build
    title: "${feature}"
    deps: [design, tests]
    prompt: |
      Add this feature: ${feature}
      Describe it where the project documents such things. Follow this design: #design
    validation: The feature works beyond the cases in its tests, and nothing unrelated is changed.
)";

constexpr std::string_view feature_task_alone = R"(  - id: build
    title: "${feature}"
    deps: [design]
    prompt: |
      Add this feature: ${feature}
      Test and describe it as the project does with such things. Follow this design: #design
    validation: The feature works as designed, and nothing unrelated is changed.
)";

constexpr std::string_view migrate_inputs = R"(goal: "${change}"
isolation: worktree
inputs:
  change: {description: What to do to each file}
  files: {description: "Which files, as patterns for git, such as: src/*.js :!src/vendor"}
  old: {default: "", description: "A pattern for grep -E. Only files with it are taken, and each has to lose it"}
)";

constexpr std::string_view migrate_tasks = R"(tasks:
  - id: files
    run: |
      set -f  # The patterns are for git, whose status 1 says that it found no file.
      if ! git ls-files -- $TGRUN_INPUT_FILES | grep . >/dev/null; then
        echo "No tracked file matches $TGRUN_INPUT_FILES. For git, * also matches /, and {a,b} is no list." >&2
        exit 1
      fi
      git -c core.quotePath=off grep -IlE -e "$TGRUN_INPUT_OLD" -- $TGRUN_INPUT_FILES || test $? = 1
  - id: migrate
    deps: [files]
    for_each: files  # A task for each line, with its own checks, review and commit.
    title: Migrate ${item}
    prompt: |
      Make this change in ${item}: ${change}
      Other tasks do the other files, so touch one of those only where this file cannot change without it.
      Afterwards no line of the file may match this pattern for grep -E, if one is given here: ${old}
    validation:
      - run: |
          # The old pattern has to be gone.
          test -n "$TGRUN_INPUT_OLD" || exit 0
          if grep -HInsE -e "$TGRUN_INPUT_OLD" -- "$TGRUN_ITEM"; then exit 1; fi
          lines() {  # Those with the pattern that the file's last commit adds (>) or removes (<).
            sign=$1; shift
            git diff-tree -p --output-indicator-new='>' --output-indicator-old='<' \
              $(git --literal-pathspecs rev-list -1 HEAD -- "$TGRUN_ITEM") "$@" |
              sed -n "s/^$sign//p" | grep -aE -e "$TGRUN_INPUT_OLD" | sed 's/^\s*//' || true
          }
          lost=$(lines '<' -- ":(literal)$TGRUN_ITEM")
          moved=$(lines '>' -- :/ ':/!*.md' | grep -aFx -e "$lost" || true)
          test -e "$TGRUN_ITEM" -o -n "$moved" || moved=$(lines '>' --diff-filter=A -- :/ ':/!*.md')
          if test -n "$moved"; then printf 'These have only gone into other files:\n%s\n' "$moved"; exit 1; fi
        expect: The change is complete in ${item}, and the code behaves as before unless the change says otherwise.
)";

constexpr std::string_view review_inputs = R"(inputs:
  against: {default: origin/HEAD main master, description: The branch that it is to join; the first that exists}
)";

constexpr std::string_view review_changes = R"(tasks:
  - id: changes
    run: |
      for against in $TGRUN_INPUT_AGAINST; do
        if git rev-parse -q --verify "$against" >/dev/null; then break; fi
      done
      git rev-parse -q --verify "$against" >/dev/null || { echo "There is no branch $against." >&2; exit 1; }
      fork=$(git merge-base "$against" HEAD)
      git diff --quiet "$fork" HEAD -- @NOT_THE_PLAN@ && { echo "Nothing is new since $against." >&2; exit 1; }
      git log --reverse --format='%h %B' "$fork"..HEAD
      git diff --stat --patch "$fork" HEAD -- @NOT_THE_PLAN@
)";

constexpr std::string_view review_tests = R"(  - id: tests
    deps: [changes]
    timeout: 30m
    run: |
      if (
        @TESTS@
      ) 2>&1; then echo "The tests pass."; else echo "The tests FAIL."; fi
      git checkout -q -- . && git clean -qfd  # In this task's own checkout, so that nothing lands.
)";

constexpr std::string_view review_task = R"(  - id: review
    deps: [@DEPS@]
    agent: researcher  # It only reads. A second worker then holds its findings against the files.
    prompt: |
      Review the branch whose commits and diff are below. Your folder has its files, so read around each change.
      Look for wrong results, security holes, broken callers and behaviour that no test covers.
      List what you find, the worst first, each with its file and line, a case that goes wrong, and a remedy.
      Leave out matters of taste. End by saying whether it is ready to merge.
    validation: Each finding is true of the files and comes from this branch, and no plain fault is missed.
)";

/// What a template is fitted to.
struct Surroundings {
  const ProjectCommands& project;
  bool is_in_repository;
  std::string_view plan_file;

  /// A plain `make` only builds, so no new test could turn it red.
  [[nodiscard]] bool can_start_red() const {
    return is_in_repository && !project.check.empty() && project.check != "make";
  }

  [[nodiscard]] std::string with_tests(std::string_view tasks) const {
    return replace_all(tasks, tests_mark, to_json(project.check));
  }
};

constexpr std::string_view no_red_test =
    "A red test comes first only in a git repository with a test command, so this plan goes without.\n";

PlanTemplate bug_template(const Surroundings& around) {
  return {.inputs = std::string(bug_inputs),
          .tasks = around.with_tests(around.can_start_red() ? bug_tasks : bug_task_alone),
          .options = R"(--set bug="…")",
          .advice = std::string(around.can_start_red() ? "" : no_red_test)};
}

PlanTemplate feature_template(const Surroundings& around) {
  return {.inputs = std::string(feature_inputs),
          .tasks = std::string(feature_design) +
                   around.with_tests(around.can_start_red() ? feature_tasks : feature_task_alone),
          .options = R"(--set feature="…")",
          .advice = std::string(around.can_start_red() ? "" : no_red_test)};
}

PlanTemplate migrate_template(const Surroundings& around) {
  static const std::map<std::string_view, std::string_view> sources{
      {"Go", "*.go"},        {"Gradle", "*.java *.kt"}, {"Maven", "*.java"},
      {"Node", "*.js *.ts"}, {"Python", "*.py"},        {"Rust", "*.rs"}};
  const auto usual = sources.find(around.project.toolchain);
  return {
      .inputs = std::string(migrate_inputs),
      .tasks = std::string(migrate_tasks),
      .options = fmt::format(R"(--set change="…" --set files="{}")",
                             usual == sources.end() ? "src/*" : usual->second),
      .advice =
          "With --set old=REGEX it takes only the files that match, and checks that each no longer does.\n"};
}

PlanTemplate review_template(const Surroundings& around) {
  const bool has_tests = !around.project.check.empty();
  // An uncommitted plan is part of the run's base, and no part of the branch.
  std::string tasks =
      replace_all(review_changes, "@NOT_THE_PLAN@", shell_word(fmt::format(":!{}", around.plan_file)));
  if (has_tests)
    tasks += replace_all(review_tests, tests_mark, replace_all(around.project.check, "\n", "\n        "));
  tasks += replace_all(review_task, "@DEPS@", has_tests ? "changes, tests" : "changes");
  return {
      .inputs = std::string(review_inputs),
      .tasks = std::move(tasks),
      .advice =
          "It reviews your files as they are, or with --base BRANCH that branch. `tgrun result` prints the "
          "review.\n",
      .only_reads = true};
}

struct TemplateRow {
  std::string_view name;
  std::string_view purpose;
  PlanTemplate (*make)(const Surroundings&);
  bool needs_git = false;
};

constexpr std::array<TemplateRow, 4> template_rows{
    {{"bug", "Fix a bug, with a red test first", bug_template},
     {"feature", "Design a feature, write its tests, and build it", feature_template},
     {"migrate", "Make one change in many files, a task for each", migrate_template, true},
     {"review", "Review a branch, and change nothing", review_template, true}}};

}  // namespace

std::vector<std::string> template_names() {
  std::vector<std::string> names;
  names.reserve(template_rows.size());
  for (const TemplateRow& row : template_rows) names.emplace_back(row.name);
  return names;
}

Result<PlanTemplate> plan_template(std::string_view name, const ProjectCommands& project,
                                   bool is_in_repository, std::string_view plan_file) {
  const auto* row = std::ranges::find(template_rows, to_lower(name), &TemplateRow::name);
  if (row == template_rows.end()) {
    std::string text = fmt::format("there is no template \"{}\".{} The templates are:", name,
                                   did_you_mean(name, template_names()));
    for (const TemplateRow& one : template_rows) text += fmt::format("\n  {:<8} {}", one.name, one.purpose);
    return bad_input(text);
  }
  if (row->needs_git && !is_in_repository)
    return bad_input(fmt::format(
        "the template \"{}\" works on a git repository, and this folder is in none. Run it in your checkout.",
        row->name));
  return row->make({project, is_in_repository, plan_file});
}

}  // namespace tgrun
