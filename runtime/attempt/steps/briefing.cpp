#include "runtime/attempt/steps/briefing.hpp"

#include <fmt/format.h>

#include "runtime/machine/store/reports.hpp"

namespace tgrun {
namespace {

/// Each of `count` texts gets an equal share of what a prompt has room for.
std::size_t share_of_prompt(std::size_t count, std::size_t most_for_one) {
  constexpr std::size_t most_for_all = 256'000;
  return std::min(most_for_one, most_for_all / count);
}

/// A worker may have made the file a link to one that only the engine can read.
Path context_file(const Site& site, const TaskSpec& task, const Path& name) {
  std::error_code error;
  const Path file = site.directory / name;
  const bool leads_out =
      is_within(file.lexically_normal(), site.root) && !is_within(weakly_canonical(file, error), site.root);
  return leads_out && (!site.checkout.empty() || task.is_from_model) ? file / "(a link out of the repository)"
                                                                     : file;
}

}  // namespace

Result<Briefing> gather_briefing(const StepOrder& order, const RunFolder& folder, const Site& site) {
  constexpr std::size_t max_report_bytes = 32'000;
  constexpr std::size_t max_file_bytes = 128'000;
  const TaskSpec& task = order.spec();
  Briefing briefing;
  for (const std::string& dependency : task.deps) {
    const std::size_t room = share_of_prompt(task.deps.size(), max_report_bytes);
    briefing.reports[dependency] = TGRUN_TRY(read_report(folder, dependency, room));
    briefing.has_cut_reports |= briefing.reports[dependency].size() > room;
  }
  const auto names = order.plan->context_of(task);
  for (const std::string& name : names) {
    const auto content =
        read_excerpt(context_file(site, task, name), share_of_prompt(names.size(), max_file_bytes));
    // A reviewer is told that the file is gone: the executor may have been asked to remove it.
    if (!content && order.step.role == Role::executor)
      return bad_input(fmt::format(
          "context: {}{}", content.error().message,
          site.checkout.empty() ? "" : ". A slot has an ignored file only if .worktreeinclude names it."));
    briefing.files.emplace_back(name, content ? *content : content.error().message);
  }
  return briefing;
}

std::optional<StepBriefed> add_lore(const StepOrder& order, const StepSetting& setting, Briefing& briefing) {
  if (setting.knowledge) setting.knowledge->add_to(briefing, order.spec(), setting.folder.id());
  if (briefing.skills.empty() && briefing.recalled.empty()) return std::nullopt;
  StepBriefed told{.dispatch = order.step.dispatch, .recalled = briefing.recalled};
  for (const Skill& skill : briefing.skills) told.skills.push_back(skill.name);
  return told;
}

Result<std::string> read_claim(const StepOrder& order, const RunFolder& folder) {
  constexpr std::size_t max_bytes = 32'000;
  return read_report(folder, order.owner_spec().id, max_bytes);
}

}  // namespace tgrun
