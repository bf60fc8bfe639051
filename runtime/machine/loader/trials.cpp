#include "runtime/machine/loader/trials.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/shell_syntax.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

constexpr std::size_t max_trial_runs = 6;
constexpr std::size_t max_trial_programs = 200;
/// A check that runs for this long has started.
constexpr Duration trial_timeout = std::chrono::seconds(10);

/// The shell's own words, and what every Linux has.
constexpr std::string_view always_there =
    ": [ awk basename break cat cd chmod cmp command continue cp cut date diff dirname echo exit expr false "
    "find git "
    "grep head kill ln ls mkdir mktemp mv printf pwd read return rm rmdir sed seq set shift sleep sort stat "
    "tail tee "
    "test touch tr trap true type ulimit umask uniq unset wait wc xargs";

/// Programs that load others, or modules, which the project has to have installed.
constexpr std::string_view launchers =
    "bun bundle hatch jest just make mocha nox npm npx pipenv pnpm poetry pytest rake rspec tox uv vitest "
    "yarn";

using TrialWords = std::span<const std::string_view>;

bool is_literal_word(std::string_view word) {
  return !word.empty() && !word.starts_with('-') && shell_word(word) == word;
}

TrialWords without_wrappers(TrialWords words) {
  while (words.size() > 1 && is_one_of(words.front(), "env exec nice time timeout")) {
    words = words.subspan(1);
    while (words.size() > 1 && (words.front().contains('=') || is_digit(words.front().front())))
      words = words.subspan(1);
  }
  return words;
}

/// The same for commands that need the same things installed. Empty for one that needs no more than its
/// program.
std::string way_to_start(TrialWords words) {
  const std::string_view program = words.front();
  const auto word = [&](std::size_t n) { return n < words.size() ? words[n] : std::string_view(); };
  if (is_interpreter(program)) {
    const auto option = std::ranges::find(words, "-m");
    return fmt::format(
        "{} {}", program,
        option == words.end() ? "" : word(static_cast<std::size_t>(option - words.begin()) + 1));
  }
  if (is_one_of(program, ". source")) return fmt::format(". {}", word(1));
  if (program.contains('/')) return std::string(program.contains("bin/") ? program : "a script");
  if (!is_one_of(program, launchers)) return {};
  if (is_one_of(program, "jest mocha pytest rspec vitest")) return std::string(program);
  return fmt::format("{} {} {}", program, word(1), is_one_of(word(1), "run exec") ? word(2) : "");
}

struct CheckNeeds {
  std::vector<std::string> programs;  ///< That it takes from PATH in any case.
  std::vector<std::string> scripts;   ///< Likewise, those that it starts by their path in the project.
  std::string way;                    ///< Of the first command that has one.
};

CheckNeeds needs_of(const std::string& script) {
  const ShellList list = parse_shell(script).value_or(ShellList());
  CheckNeeds needs;
  // After a branch, or a change to PATH, only the shell knows what is run.
  bool is_certain = true;
  bool is_in_place = true;  // The folder and the modes of its files are as at the start.
  for (const ShellStatement& statement : list.statements) {
    is_certain &= std::ranges::none_of(statement.pipelines, &ShellPipeline::follows_or);
    for (const ShellPipeline& pipeline : statement.pipelines) {
      for (const ShellCommand& command : pipeline.stages) {
        is_certain &= command.kind == ShellCommand::Kind::simple && !command.text.contains("PATH=") &&
                      !is_one_of(command.word(0), ". alias eval export source");
        if (command.word(0).empty()) continue;
        const TrialWords words = without_wrappers(command.words);
        is_in_place &= !is_one_of(words.front(), "cd pushd chmod");
        if (!is_literal_word(words.front()) || is_one_of(words.front(), always_there)) continue;
        if (needs.way.empty()) needs.way = way_to_start(words);
        const bool is_first = std::exchange(is_in_place, false);
        if (!is_certain || pipeline.is_negated || words.front() == "sh") continue;
        if (!words.front().contains('/')) {
          needs.programs.emplace_back(words.front());
        } else if (is_first && !words.front().starts_with('/')) {
          needs.scripts.emplace_back(words.front());
        }
      }
    }
  }
  return needs;
}

/// The base has no item, so a check is tried up to the word that reads one.
std::string before_item(const std::string& script) {
  const std::size_t item = script.find(item_variable);
  if (item == std::string::npos) return script;
  const std::size_t space = script.find_last_of(whitespace, item);
  const std::string start = script.substr(0, space == std::string::npos ? 0 : space);
  return parse_shell(start) ? start : "";
}

/// It starts only those that cannot start, so that the shell says why and nothing runs.
Check trial_of_execute_bits(const std::set<std::string>& scripts) {
  return {
      .run = fmt::format(R"(for s in {}; do test ! -f "$s" || test -x "$s" || "$s" || true; done; exit 126)",
                         fmt::join(scripts, " ")),
      .timeout = trial_timeout,
      .is_trial = true};
}

class TrialChooser {
 public:
  explicit TrialChooser(const Plan& plan)
      : plan_(&plan),
        passes_files_on_(!plan.uses_worktrees() || std::ranges::any_of(plan.tasks, [](const TaskSpec& task) {
          return !task.options->artifacts.empty();
        })) {
    for (const Check& check : plan.base_checks()) {
      seen_.insert(check.run);
      const CheckNeeds needs = needs_of(check.run);
      ways_.insert(needs.way);
      tried_.insert(needs.programs.begin(), needs.programs.end());
      tried_.insert(needs.scripts.begin(), needs.scripts.end());
    }
  }

  void add(const TaskSpec& task) {
    if (!is_like_the_base(task)) return;
    for (const ServiceSpec& service : plan_->services_of(task)) {
      look_up(needs_of(service.run));
      look_up(needs_of(service.ready));
    }
    // Nothing runs before the work in the user's own folder.
    bool may_run = plan_->uses_worktrees();
    bool is_untouched = true;
    for (Check& check : plan_->gate_of(task)) {
      if (check.is_callback || !check.holdout.empty()) return;
      check.run = before_item(check.run);
      const CheckNeeds needs = needs_of(check.run);
      const bool is_new = seen_.insert(check.run).second;
      if (is_new && may_run && !needs.way.empty() && !ways_.contains(needs.way) &&
          runs_.size() < max_trial_runs) {
        runs_.push_back({.run = check.run, .timeout = trial_timeout, .is_trial = true});
        ways_.insert(needs.way);
        // It may be red before it comes to any other.
        if (!needs.programs.empty() && check.run.starts_with(needs.programs.front()))
          tried_.insert(needs.programs.front());
        if (!needs.scripts.empty() && check.run.starts_with(needs.scripts.front()))
          tried_.insert(needs.scripts.front());
      }
      look_up(needs);
      if (is_untouched && scripts_.size() < max_trial_programs)
        scripts_.insert(needs.scripts.begin(), needs.scripts.end());
      is_untouched &= !check.run.contains("chmod");
      // It may install what the next one needs.
      may_run &= needs.way.empty() && needs.programs.empty();
    }
  }

  [[nodiscard]] std::vector<Check> trials() && {
    const auto is_tried = [&](const std::string& program) { return tried_.contains(program); };
    std::erase_if(programs_, is_tried);
    std::erase_if(scripts_, is_tried);
    if (!scripts_.empty()) runs_.insert(runs_.begin(), trial_of_execute_bits(scripts_));
    if (!programs_.empty()) {
      runs_.insert(runs_.begin(), {.run = fmt::format("type {} || exit 127", fmt::join(programs_, " ")),
                                   .timeout = trial_timeout,
                                   .is_trial = true});
    }
    // The plan's own checks would try them. With its short time, no other trial does.
    if (plan_->uses_worktrees() && plan_->base_checks().empty() && !plan_->services.empty())
      runs_.push_back({.run = "true # tries the services", .is_trial = true});
    return std::move(runs_);
  }

 private:
  void look_up(const CheckNeeds& needs) {
    if (programs_.size() < max_trial_programs) programs_.insert(needs.programs.begin(), needs.programs.end());
  }

  /// Whether its checks will have nothing installed that a check of the base lacks.
  [[nodiscard]] bool is_like_the_base(const TaskSpec& task) const {
    const TaskOptions& own = *task.options;
    const auto is_search_path = [](const Variable& variable) { return variable.name.ends_with("PATH"); };
    return (!passes_files_on_ || task.deps.empty()) && own.artifacts.empty() && !own.resources &&
           plan_->sandbox_of(task) == plan_->sandbox && std::ranges::none_of(own.env, is_search_path);
  }

  const Plan* plan_;
  bool passes_files_on_;  ///< Ignored ones, from a task to its dependants.
  std::set<std::string> seen_;
  std::set<std::string> ways_;
  std::set<std::string> programs_;
  std::set<std::string> scripts_;
  std::set<std::string> tried_;
  std::vector<Check> runs_;
};

}  // namespace

std::vector<Check> choose_trials(const Plan& plan) {
  std::vector<Check> trials;
  if (!std::ranges::all_of(plan.tasks, &std::string::empty, &TaskSpec::prompt)) {
    TrialChooser chooser(plan);
    for (const TaskSpec& task : plan.tasks) chooser.add(task);
    trials = std::move(chooser).trials();
  }
  // Any check of the base tries the setup too. Commands cost nothing, but each would wait for it to fail.
  if (trials.empty() && plan.base_checks().empty() && !plan.setup.run.empty())
    trials.push_back({.run = "true # tries the setup", .timeout = trial_timeout, .is_trial = true});
  return trials;
}

}  // namespace tgrun
