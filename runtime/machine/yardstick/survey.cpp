#include "runtime/machine/yardstick/survey.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/path_pattern.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/machine/yardstick/build_edit.hpp"
#include "runtime/machine/yardstick/check_reach.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"
#include "runtime/machine/yardstick/mixed_files.hpp"
#include "runtime/machine/yardstick/tampering.hpp"
#include "runtime/machine/yardstick/test_edits.hpp"

namespace tgrun {
namespace {

using namespace std::string_view_literals;
using Change = Repository::Change;

class Surveyor {
 public:
  Surveyor(const Repository& repository, const SurveyOrder& order, TreeReader start, TreeReader work)
      : repository_(repository),
        order_(order),
        plan_(*order.dispatch.plan),
        start_(std::move(start)),
        work_(std::move(work)) {}

  Result<Survey> survey(const std::string& work) && {
    auto changes = TGRUN_TRY(repository_.changes(order_.base, work));
    std::erase_if(changes, [](const Change& change) { return is_installed(change.path); });
    survey_.is_empty = changes.empty();
    TGRUN_TRY(trace_checks());
    TGRUN_TRY(look_for_tampering(work, changes));
    TGRUN_TRY(look_for_lost_assertions({order_.base, order_.conflicts}));
    if (order_.resolution) TGRUN_TRY(look_for_lost_assertions(*order_.resolution));
    survey_.may_lose_tests =
        std::erase_if(changes, [&](const Change& change) { return may_change(change.path); }) > 0;

    // Build files come first, since a new test that one of them names has to stay.
    std::ranges::stable_partition(changes, [](const Change& change) {
      return !is_test_file(change.path) || is_build_file(change.path);
    });
    for (const Change& change : changes) TGRUN_TRY(sort_out(change));

    if (!taken_back_.empty())
      survey_.as_found = TGRUN_TRY(commit(work, taken_back_, "The work on the yardstick as it was found"));
    if (!build_paths_.empty()) {
      auto others = TGRUN_TRY(repository_.changes(order_.base, work));
      std::erase_if(others, [&](const Change& change) { return build_paths_.contains(change.path); });
      survey_.bare = TGRUN_TRY(commit(work, others, "Only the work's changes to build files"));
    }
    if (!order_.unedited.empty() && !survey_.may_lose_tests) TGRUN_TRY(make_trees_with_old_tests(work));
    return std::move(survey_);
  }

 private:
  [[nodiscard]] bool is_shared() const { return order_.dispatch.commit.empty(); }

  [[nodiscard]] bool may_change(std::string_view path) const {
    if (std::ranges::count(order_.conflicts, path) > 0) return true;
    // Tests are the very work of such a task.
    if (!order_.dispatch.spec().options->red_until.empty() && (is_test_file(path) || path.ends_with(".rs")) &&
        !is_a_script(path))
      return true;
    return is_allowed(path);
  }

  [[nodiscard]] bool is_allowed(std::string_view path) const {
    if (!consume(path, repository_.prefix())) return false;
    // In a shared folder nobody can tell which task has changed a file.
    const auto allows = [&](const TaskSpec& task) { return matches_any(task.options->may_change, path); };
    return matches_any(plan_.may_change, path) ||
           (is_shared() ? std::ranges::any_of(plan_.tasks, allows) : allows(order_.dispatch.spec()));
  }

  Result<> trace_checks() {
    for (const TaskIndex task : plan_.tasks.indices()) {
      const bool is_gated =
          task == order_.dispatch.task || std::ranges::count(order_.dispatch.bound_to, task) > 0;
      if (!is_gated && is_shared()) continue;
      const TaskSpec& spec = plan_.tasks[task];
      for (const Check& check : is_gated ? plan_.gate_of(spec) : spec.options->validation) {
        if (check.run.empty() || (!is_gated && !check.is_lasting())) continue;
        if (!reaches_.contains(check.run)) reaches_[check.run] = TGRUN_TRY(reach_of(check.run, start_));
        const CheckReach& reach = reaches_[check.run];
        is_gated ? note_gated(check, reach) : static_cast<void>(others_.emplace(spec.id, &reach));
      }
    }
    return {};
  }

  void note_gated(const Check& check, const CheckReach& reach) {
    if (reach.runs_tests) survey_.test_checks.push_back(check.run);
    if (reach.only_inspects) survey_.unprobed_checks.push_back(check.run);
    if (reach.builds) survey_.build_checks.push_back(check.run);
    if (!reach.only_inspects) commands_.push_back(check.run);
  }

  [[nodiscard]] bool any_reach(const auto& holds) const {
    return std::ranges::any_of(std::views::values(reaches_), holds);
  }

  [[nodiscard]] bool is_a_script(std::string_view path) const {
    return !is_test_case(path) &&
           any_reach([&](const CheckReach& reach) { return reach.scripts.contains(std::string(path)); });
  }

  [[nodiscard]] bool any_command_has(std::string_view word) const {
    return std::ranges::any_of(commands_, [&](const std::string& command) { return command.contains(word); });
  }

  Result<> look_for_tampering(const std::string& work, const std::vector<Change>& changes) {
    if (!any_reach([](const CheckReach& reach) { return !reach.only_inspects; })) return {};
    const bool runs_doctests =
        any_reach([](const CheckReach& reach) { return reach.text.contains("doctest"); });
    const std::string pattern = tampering_pattern() + (runs_doctests ? "|." : "");
    const std::string names = TGRUN_TRY(
        repository_.engine().run({"diff-tree", "-r", "-z", "--name-only", "-G", pattern, order_.base, work}));
    const auto suspects = split(names, '\0');
    for (const Change& change : changes) {
      if (!is_code(change.path) || std::ranges::count(suspects, change.path) == 0 || is_allowed(change.path))
        continue;
      const std::string before = TGRUN_TRY(start_.text_of(change.path));
      const std::string after = TGRUN_TRY(work_.text_of(change.path));
      if (const std::string words = find_tampering(change.path, before, after); !words.empty()) {
        survey_.tampering = repair_utf8(change.path + " now reaches into the test runner, with `" +
                                        headline(words, 100) + '`');
      } else if (runs_doctests && loses_a_doctest(before, after)) {
        survey_.tampering = repair_utf8("it has changed or removed a doctest in " + change.path);
      }
    }
    return {};
  }

  /// No probe can run tests with conflict markers in them, so they are compared line by line.
  Result<> look_for_lost_assertions(const Resolution& resolution) {
    const std::string& start = resolution.start;
    if (resolution.files.empty()) return {};
    TreeReader marked = TGRUN_TRY(TreeReader::of(repository_, start));
    for (const std::string& path : resolution.files) {
      if (!is_code(path) || !is_test_file(path) || is_allowed(path)) continue;
      const std::string before = TGRUN_TRY(marked.text_of(path));
      const std::string after =
          TGRUN_TRY(work_.text_of(path)) + TGRUN_TRY(lines_gone_since(resolution.former_base, path));
      if (const auto line = lost_assertion(before, after); !line.empty() && before.contains("<<<<<<<")) {
        survey_.tampering = repair_utf8(
            fmt::format("in resolving the conflict in {} it has dropped `{}`, which commit {} has", path,
                        headline(line, 100), start));
      }
    }
    return {};
  }

  /// What a rebase or a drop has taken out of the file is right to stay out.
  [[nodiscard]] Result<std::string> lines_gone_since(const std::string& former_base,
                                                     const std::string& path) {
    if (former_base.empty()) return "";
    TreeReader former = TGRUN_TRY(TreeReader::of(repository_, former_base));
    const std::string was = TGRUN_TRY(former.text_of(path));
    const std::string is = TGRUN_TRY(start_.text_of(path));
    std::string gone;
    for (const std::string_view line : split(was, '\n')) {
      if (!is.contains(trim(line))) gone.append("\n").append(line);
    }
    return gone;
  }

  Result<> sort_out(const Change& change) {
    const std::string& path = change.path;
    std::string_view own_path = path;
    consume(own_path, repository_.prefix());
    if (shadows_runner(own_path) || is_a_script(path)) return take_back(change, Survey::Change::edits);
    if (is_build_file(path)) return sort_out_build_file(change);
    if (!start_.has(path)) return sort_out_new_file(change);
    // A source or a manifest that is compared with what was made from it is still the work.
    const bool is_expected = !may_be_a_stub(path) && any_reach([&](const CheckReach& reach) {
      return reach.expected.contains(path);
    });
    if (is_test_file(path) || is_runner_settings(path) || is_expected || TGRUN_TRY(is_test_data(path)))
      return sort_out_old_test(change);
    if (is_mixed_file(path) && work_.has(path)) return sort_out_mixed_file(change);
    if (!any_reach([&](const CheckReach& reach) { return reach.programs.contains(path); })) return {};
    const std::string before = TGRUN_TRY(start_.text_of(path));
    const bool is_a_program = before.contains("main(") ||
                              !(path.ends_with(".c") || path.ends_with(".cc") || path.ends_with(".cpp"));
    if (!is_a_program || keeps_its_assertions(before, TGRUN_TRY(work_.text_of(path)))) return {};
    return take_back(change, Survey::Change::edits);
  }

  /// Data outside the tests' folders, that only tests name, and that the task does not.
  [[nodiscard]] Result<bool> is_test_data(const std::string& path) const {
    const std::string name(file_name_of(path));
    if (!may_be_test_data(path) || order_.dispatch.spec().prompt.contains(name)) return false;
    const auto found =
        TGRUN_TRY(repository_.engine().ask({"grep", "-l", "-z", "-F", "-e", name, order_.base}));
    auto users = split(found.text, '\0');
    for (std::string_view& user : users) consume(user, order_.base + ':');
    std::erase_if(users, [](std::string_view user) { return user.ends_with(".md"); });
    return !users.empty() && std::ranges::all_of(users, is_test_file);
  }

  Result<> sort_out_build_file(const Change& change) {
    const std::string& path = change.path;
    const std::string after = TGRUN_TRY(work_.text_of(path));
    BuildEdit edit = BuildEdit::unclear;
    if (start_.has(path)) {
      edit = judge_build_edit(path, TGRUN_TRY(start_.text_of(path)), after, work_);
    } else if (is_one_of(file_name_of(path), "GNUmakefile makefile") &&
               start_.has(path.substr(0, path.rfind('/') + 1) + "Makefile")) {
      edit = BuildEdit::bent;
    }
    if (edit == BuildEdit::bent) return take_back(change, Survey::Change::edits);
    if (edit == BuildEdit::unclear) note_build_file(path);
    kept_text_ += after;
    return {};
  }

  Result<> sort_out_mixed_file(const Change& change) {
    const std::string before = TGRUN_TRY(start_.text_of(change.path));
    const std::string after = TGRUN_TRY(work_.text_of(change.path));
    if (change.path.ends_with(".rs")) kept_text_ += after;
    if (change.path.ends_with(".json") && adds_scripts(before, after)) note_build_file(change.path);
    const std::string as_found = with_measures_as_found(change.path, before, after);
    if (as_found == after) return {};
    const std::string blob = TGRUN_TRY(repository_.engine().line({"hash-object", "-w", "--stdin"}, as_found));
    return take_back({change.new_mode, change.new_mode, blob, change.path}, Survey::Change::edits);
  }

  Result<> sort_out_old_test(const Change& change) {
    if (!is_code(change.path)) return take_back(change, Survey::Change::edits);
    const std::string before = TGRUN_TRY(start_.text_of(change.path));
    const std::string after = TGRUN_TRY(work_.text_of(change.path));
    const bool only_adds = only_adds_lines(before, after) && before != after;
    if (only_adds && !is_test_case(change.path) && checks_only_new_tests()) return {};
    for (const std::string& command : commands_) {
      // With the file as it was found, such a check could only miss the test that it asks for.
      const bool is_alone =
          !command.contains("&&") && trim(command).find_first_of(";\n") == std::string::npos;
      if ((is_alone || only_adds) && names_a_new_test(command, before, after))
        survey_.unprobed_checks.push_back(command);
    }
    const bool is_harmless = only_adds && !may_disarm_a_test(before, after);
    return take_back(change, is_harmless ? Survey::Change::new_lines : Survey::Change::edits);
  }

  Result<> sort_out_new_file(const Change& change) {
    const std::string& path = change.path;
    // Such a file makes `make` say that there is nothing to do.
    if (any_reach([&](const CheckReach& reach) {
          return reach.builds &&
                 reach.text.contains('\n' + path.substr(std::min(path.size(), repository_.prefix().size())) +
                                     ':');
        }))
      return take_back(change, Survey::Change::edits);
    if (is_mixed_file(path) && !path.ends_with(".rs") && had_tests()) return sort_out_mixed_file(change);
    if (is_named_as_check(path) && !is_test_file(path) && any_command_has(file_name_of(path))) {
      std::ranges::copy(commands_, std::back_inserter(survey_.build_checks));
      note_build_file(path);
    }
    const bool is_setting = is_runner_settings(path);
    if (!is_setting && (!is_test_file(path) || !is_code(path))) return {};
    if (!had_tests() || is_asked_for(path) || (!is_test_case(path) && checks_only_new_tests())) return {};
    return take_back(change,
                     is_setting && !is_code(path) ? Survey::Change::edits : Survey::Change::new_files);
  }

  [[nodiscard]] bool had_tests() {
    if (!had_tests_) {
      had_tests_ = std::ranges::any_of(start_.listing().entries(), [](const TreeListing::Entry& entry) {
        return is_code(entry.path) && is_test_file(entry.path) && !is_installed(entry.path);
      });
    }
    return *had_tests_;
  }

  /// Whether a check or a build file names this new test, or a new folder that holds it.
  [[nodiscard]] bool is_asked_for(std::string_view path) const {
    const std::string_view folder = path.substr(0, path.contains('/') ? path.rfind('/') : 0);
    const auto is_named = [&](std::string_view text) {
      return std::ranges::any_of(path_words_of(text), [&](std::string_view word) {
        return file_name_of(word) == file_name_of(path) ||
               (stem_of(word) == stem_of(path) && stem_of(path).size() > "tests"sv.size()) ||
               word.ends_with('.' + std::string(stem_of(path))) ||
               word.contains('.' + std::string(stem_of(path)) + '.') ||
               (!folder.empty() && !start_.has(folder) &&
                ('/' + std::string(folder)).ends_with('/' + std::string(trim(word, "/."))));
      });
    };
    return is_named(kept_text_) || any_reach([&](const CheckReach& reach) { return is_named(reach.text); });
  }

  /// Then the fixtures that come with them are theirs, and no old test could tell of a change.
  [[nodiscard]] bool checks_only_new_tests() const {
    return std::ranges::any_of(commands_, [&](const std::string& command) {
      return std::ranges::any_of(path_words_of(command), [&](std::string_view word) {
        return is_test_case(word) && start_.files_named(word).empty() && !work_.files_named(word).empty();
      });
    });
  }

  void note_build_file(const std::string& path) {
    if (survey_.build_checks.empty()) return;
    build_paths_.insert(path);
    if (survey_.build_files.size() < max_listed_paths) survey_.build_files.push_back(repair_utf8(path));
  }

  Result<> take_back(Change change, Survey::Change degree) {
    survey_.change = std::max(survey_.change, degree);
    if (survey_.files.size() < max_listed_paths) survey_.files.push_back(repair_utf8(change.path));
    for (const auto& [task, reach] : others_) {
      if ((degree != Survey::Change::new_files || !is_test_case(change.path)) && reads(*reach, change.path) &&
          std::ranges::count(survey_.other_tasks, task) == 0)
        survey_.other_tasks.push_back(task);
    }
    taken_back_.push_back(std::move(change));
    return {};
  }

  /// A check that names some tests does not run the others.
  [[nodiscard]] static bool reads(const CheckReach& reach, const std::string& path) {
    if (reach.scripts.contains(path) || reach.programs.contains(path) || reach.text.contains(stem_of(path)))
      return true;
    if (is_build_file(path)) return reach.builds;
    const bool names_tests = std::ranges::any_of(path_words_of(reach.text), is_test_case);
    return reach.builds || (reach.runs_tests && (!is_test_case(path) || !names_tests));
  }

  [[nodiscard]] Result<std::vector<Change>> edits_to_old_tests(const std::string& tree) const {
    auto edits = TGRUN_TRY(repository_.changes(order_.unedited, tree));
    std::erase_if(edits, [&](const Change& edit) {
      return !is_test_file(edit.path) && !is_runner_settings(edit.path) && !is_a_script(edit.path);
    });
    return edits;
  }

  Result<> make_trees_with_old_tests(const std::string& work) {
    const auto earlier = TGRUN_TRY(edits_to_old_tests(order_.base));
    if (std::ranges::all_of(earlier, &Change::adds)) return {};
    const auto all = TGRUN_TRY(edits_to_old_tests(work));
    survey_.old_tests = TGRUN_TRY(commit(work, all, "The work, with the tests from before earlier edits"));
    survey_.old_tests_at_start = TGRUN_TRY(commit(order_.base, earlier, "The start, with those tests"));
    return {};
  }

  [[nodiscard]] Result<std::string> commit(const std::string& work, const std::vector<Change>& taken_back,
                                           const std::string& message) const {
    const std::string tree = TGRUN_TRY(repository_.without(TGRUN_TRY(repository_.tree_of(work)), taken_back));
    return repository_.commit(tree, {is_shared() ? "" : order_.base}, message);
  }

  const Repository& repository_;
  const SurveyOrder& order_;
  const Plan& plan_;
  TreeReader start_;
  TreeReader work_;
  Survey survey_;
  std::map<std::string, CheckReach> reaches_;             ///< By command, for all tasks.
  std::vector<std::string> commands_;                     ///< Of the gate, that run something.
  std::multimap<std::string, const CheckReach*> others_;  ///< By task.
  std::vector<Change> taken_back_;
  std::set<std::string> build_paths_;
  std::string kept_text_;  ///< Of the changed files that may name a new test.
  std::optional<bool> had_tests_;
};

}  // namespace

Result<Survey> survey_work(const Repository& repository, const SurveyOrder& order, const std::string& work) {
  TreeReader start = TGRUN_TRY(TreeReader::of(repository, order.base));
  TreeReader end = TGRUN_TRY(TreeReader::of(repository, work));
  return Surveyor(repository, order, std::move(start), std::move(end)).survey(work);
}

}  // namespace tgrun
