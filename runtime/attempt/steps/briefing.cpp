#include "runtime/attempt/steps/briefing.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/attempt/prompts/conflict_view.hpp"
#include "runtime/attempt/prompts/diff_view.hpp"
#include "runtime/attempt/prompts/diff_warnings.hpp"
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
  constexpr std::size_t max_report_bytes = 32'000;
  constexpr std::size_t max_file_bytes = 128'000;
  const Dispatch& dispatch = step.dispatch();
  const TaskSpec& task = dispatch.owner_spec();
  Briefing briefing{.has_own_copy = step.paths().is_own_copy()};
  for (const std::string& dependency : task.deps) {
    const std::size_t room = share_of_prompt(task.deps.size(), max_report_bytes);
    std::string report = TGRUN_TRY(step.context()->reports->read(dependency, room));
    briefing.has_cut_reports |= report.size() > room;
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
