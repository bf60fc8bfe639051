#include "runtime/attempt/steps/briefing.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/attempt/prompts/conflict_view.hpp"
#include "runtime/attempt/prompts/diff_view.hpp"
#include "runtime/attempt/prompts/diff_warnings.hpp"
#include "runtime/attempt/steps/item_reports.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/history/work_description.hpp"
#include "runtime/machine/store/reports.hpp"

namespace tgrun {
namespace {

/// Each of `count` texts gets an equal share of what a prompt has room for.
std::size_t share_of_prompt(std::size_t count, std::size_t most_for_one) {
  constexpr std::size_t most_for_all = 256'000;
  return std::min(most_for_one, most_for_all / count);
}

/// Only then is a commit message in its report meant for tgrun. Any other task may be asked to write one.
bool proposes_commit(const Plan& plan, const std::string& id) {
  const auto task = std::ranges::find(plan.tasks, id, &TaskSpec::id);
  return task != plan.tasks.end() && !task->prompt.empty() && !plan.role_of(*task).can.read_only();
}

constexpr std::size_t max_report_bytes = 32'000;

/// Its `deps`, and for an item the tasks that earlier fan-outs over its list have for it.
std::vector<std::string> reporters_to(const Plan& plan, const TaskSpec& task) {
  std::vector<std::string> ids = task.deps;
  if (!task.options->item) return ids;
  const auto fan_out = std::ranges::find(plan.tasks, task.fan_out(), &TaskSpec::id);
  for (const TaskSpec& other : plan.tasks) {
    if (other.has_item_of(task) && std::ranges::count(fan_out->deps, other.fan_out()) > 0 &&
        std::ranges::count(task.deps, other.fan_out()) == 0)
      ids.push_back(other.id);
  }
  return ids;
}

struct PromptedReport {
  std::string text;
  bool is_cut = false;
};

/// A fan-out has room for each of its items. Where that is too much, each is cut, and none is left out.
Result<PromptedReport> read_for_prompt(const Step& step, const std::string& id, std::size_t count) {
  const Plan& plan = *step.dispatch().plan;
  Reports& reports = *step.context()->reports;
  const auto read = [&](std::size_t room) -> Result<PromptedReport> {
    std::string text = TGRUN_TRY(reports.read(id, room));
    const bool is_cut = text.size() > room;
    return PromptedReport{std::move(text), is_cut};
  };
  PromptedReport report = TGRUN_TRY(read(share_of_prompt(count, max_report_bytes)));
  const auto items = report.is_cut ? std::ranges::count(plan.tasks, id, &TaskSpec::fan_out) : 0;
  if (items == 0) return report;
  const std::size_t room = share_of_prompt(count, max_report_bytes * static_cast<std::size_t>(items));
  report = TGRUN_TRY(read(room));
  if (report.is_cut) report.text = excerpt(TGRUN_TRY(join_reports(plan, id, reports, room)), 2 * room);
  return report;
}

/// A worker may have made the file a link to one that only the engine can read.
Path context_file(const StepPaths& paths, const TaskSpec& task, const Path& name) {
  std::error_code error;
  const Path file = paths.directory / name;
  const bool leads_out =
      is_within(file.lexically_normal(), paths.root) && !is_within(weakly_canonical(file, error), paths.root);
  return leads_out && (paths.is_own_copy() || task.is_from_model) ? file / "(a link out of the repository)"
                                                                  : file;
}

}  // namespace

Result<Briefing> gather_briefing(const Step& step) {
  constexpr std::size_t max_file_bytes = 128'000;
  const Dispatch& dispatch = step.dispatch();
  const TaskSpec& task = dispatch.owner_spec();
  Briefing briefing{.has_own_copy = step.paths().is_own_copy()};
  const auto reporters = reporters_to(*dispatch.plan, task);
  for (const std::string& dependency : reporters) {
    auto [report, is_cut] = TGRUN_TRY(read_for_prompt(step, dependency, reporters.size()));
    briefing.has_cut_reports |= is_cut;
    if (std::string rest = without_message_blocks(report);
        briefing.has_own_copy && rest != report && proposes_commit(*dispatch.plan, dependency))
      report = std::move(rest);
    briefing.reports[dependency] = std::move(report);
  }
  const auto names = dispatch.plan->context_of(task);
  for (const std::string& name : names) {
    const auto content =
        read_excerpt(context_file(step.paths(), task, name), share_of_prompt(names.size(), max_file_bytes));
    // A reviewer is told that the file is gone: the executor may have been asked to remove it.
    if (!content && dispatch.role == Role::executor)
      return bad_input(fmt::format(
          "context: {}{}", content.error().message,
          briefing.has_own_copy ? ". A slot has an ignored file only if .worktreeinclude names it." : ""));
    briefing.files.emplace_back(name, content ? *content : content.error().message);
  }
  if (follows_executor(dispatch.role))
    briefing.claim = TGRUN_TRY(step.context()->reports->read(task.id, max_report_bytes));
  return briefing;
}

std::string read_conflicts(const Step& step, const std::vector<std::string>& files) {
  constexpr std::size_t max_file_bytes = 4'000'000;
  constexpr std::size_t max_view_bytes = 8000;
  constexpr std::size_t max_bytes = 32'000;
  std::string views;
  for (const std::string& name : files) {
    if (views.size() > max_bytes) return views + "Look for the others in the files.\n";
    const Path file = context_file(step.paths(), step.dispatch().spec(), step.paths().root / name);
    views += excerpt(view_conflicts(name, read_excerpt(file, max_file_bytes).value_or("")), max_view_bytes);
  }
  return views;
}

std::optional<StepBriefed> add_knowledge(const Step& step, Briefing& briefing) {
  if (const auto& knowledge = step.context()->knowledge)
    knowledge->add_to(briefing, step.dispatch().spec(), step.folder().id());
  if (briefing.skills.empty() && briefing.recalled.empty()) return std::nullopt;
  StepBriefed told{.dispatch = step.dispatch().id, .recalled = briefing.recalled};
  for (const Skill& skill : briefing.skills) told.skills.push_back(skill.name);
  return told;
}

Result<> log_changes(const Step& step, const std::string& base, const std::string& commit,
                     const StopTokens& stop, Briefing* briefing) {
  constexpr std::size_t max_diff_bytes = 50'000'000;  // An approver in shared isolation has only this.
  const TemporaryFile unredacted(
      step.folder().scratch() / fmt::format("tgrun-changes-{}.diff", std::to_underlying(step.dispatch().id)));
  TGRUN_TRY(step.context()->workspace->write_changes(base, commit, unredacted.path(), stop));
  const std::string diff = TGRUN_TRY(read_excerpt(unredacted.path(), max_diff_bytes));
  if (briefing != nullptr) {
    DiffView view = TGRUN_TRY(view_diff(unredacted.path()));
    briefing->changed_files = std::move(view.files);
    briefing->diff = std::move(view.diff);
    briefing->warnings = TGRUN_TRY(diff_warnings(unredacted.path()));
    if (view.is_cut) briefing->whole_diff = TGRUN_TRY(step.lease()->show_file(unredacted.path()));
  }
  return step.write_log(step.files().diff, diff);
}

}  // namespace tgrun
