#include "runtime/assist/forge/pull_request_text.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "runtime/assist/forge/material.hpp"
#include "runtime/assist/forge/progress.hpp"
#include "runtime/assist/forge/public_text.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/probes.hpp"
#include "runtime/core/state/spend.hpp"
#include "runtime/core/state/verified.hpp"

namespace tgrun {

namespace {

using Entries = std::vector<std::string>;

std::string section_of(std::string_view heading, const Entries& entries, std::size_t max_bytes) {
  if (entries.empty()) return {};
  std::string text = fmt::format("\n## {}\n\n", heading);
  for (std::size_t shown = 0; shown < entries.size(); ++shown) {
    if (text.size() + entries[shown].size() > max_bytes)
      return text + fmt::format("\nThere is no room here for {} more.\n", entries.size() - shown);
    text += entries[shown];
  }
  return text.ends_with("\n\n") ? text.substr(0, text.size() - 1) : text;
}

class TextWriter {
 public:
  TextWriter(const RunState& state, const RunFolder& folder, const ProposedWork& work)
      : state_(&state), work_(&work), public_(state, folder) {
    for (const auto& commit : work.commits) commit_by_task_[commit.task] = commit.commit;
  }

  [[nodiscard]] std::string write(std::size_t max_bytes) const {
    const std::size_t tenth = max_bytes / 11;  // The rest is for the headings and the cost.
    std::string text = summary() + goal(tenth) + section_of("What changed", changes(), 2 * tenth) +
                       section_of("Decisions", decisions(), 2 * tenth) +
                       section_of("Not verified", doubts(), 2 * tenth);
    return text + section_of("Evidence", evidence(), (10 * tenth) - std::min(text.size(), 10 * tenth)) +
           cost();
  }

 private:
  [[nodiscard]] std::string code(std::string_view text) const { return public_.code(text); }
  [[nodiscard]] std::string name(TaskIndex task) const { return code(state_->graph.id(task)); }
  [[nodiscard]] std::string name(const Check& check) const {
    return check.holdout.empty() ? code(check.run) : "a hold-out check";
  }
  [[nodiscard]] bool is_done(TaskIndex task) const { return state_->graph.status(task) == TaskStatus::done; }

  [[nodiscard]] std::string summary() const {
    std::size_t verified = 0;
    for (const TaskIndex task : state_->graph.tasks()) {
      if (state_->verified(task) &&
          std::ranges::count(work_->red, state_->graph.id(task), &Finding::task) == 0)
        ++verified;
    }
    const std::string why = why_unfinished(*state_);
    return fmt::format("From tgrun's run `{}` of {}: {} of {} done, {} verified.{}\n", state_->id,
                       code(state_->plan->name), state_->graph.progress().of(TaskStatus::done),
                       counted(state_->tasks.size(), "task"), verified,
                       why.empty() ? "" : fmt::format(" **This is a draft: {}.**", why));
  }

  /// An issue is named and not quoted, since it may be confidential.
  [[nodiscard]] std::string goal(std::size_t max_bytes) const {
    const std::string& goal = state_->plan->goal;
    if (trim(goal).empty()) return {};
    const auto issue = issue_in(goal);
    if (!issue) return "\n## Goal\n\n" + public_.quote(goal, max_bytes);
    const auto number = parse_number<std::uint64_t>(issue->url.substr(issue->url.rfind('/') + 1));
    const bool is_own =
        number && !work_->repository_url.empty() && issue->url.starts_with(work_->repository_url + '/');
    return fmt::format("\n## Goal\n\n{}\n{}{}",
                       is_own ? fmt::format("Closes #{}.", *number) : "To resolve " + code(issue->url),
                       issue->owners_words.empty() ? "" : "\n",
                       public_.quote(issue->owners_words, max_bytes));
  }

  [[nodiscard]] Entries changes() const {
    Entries entries;
    for (const auto& commit : work_->commits)
      entries.push_back(fmt::format("- {} {}(task {})\n", commit.commit,
                                    commit.subject.empty() ? "" : code(commit.subject) + ' ',
                                    code(commit.task)));
    return entries;
  }

  [[nodiscard]] std::string describe(const Decision& decision) const {
    const std::string_view who = decision.is_from_model ? "An agent" : "The owner";
    switch (decision.kind) {
      case Decision::Kind::answer:
        return fmt::format("{} answered {} with {}", who, code(decision.subject), code(decision.text));
      case Decision::Kind::note: return fmt::format("{} noted {}", who, code(decision.text));
      case Decision::Kind::rejection:
        return fmt::format("{} rejected earlier work: {}", who, code(decision.text));
      case Decision::Kind::refused_call:
        return fmt::format("{} refused a call of {}: {}", who, code(decision.subject), code(decision.text));
    }
    std::unreachable();
  }

  [[nodiscard]] Entries decisions() const {
    Entries entries;
    for (const TaskIndex task : state_->graph.tasks()) {
      if (state_->is_set_aside(task))
        entries.push_back(
            fmt::format("- {} is left out: {}\n", name(task), code(describe_cause(*state_, task))));
      for (const Decision& decision : *state_->tasks[task].decisions)
        entries.push_back(fmt::format("- {}: {}\n", name(task), describe(decision)));
      if (is_done(task) && state_->tasks[task].attempts.back().is_approved)
        entries.push_back(fmt::format("- {}: The owner approved its work\n", name(task)));
    }
    return entries;
  }

  void add_doubts_on_the_whole(Entries& entries) const {
    for (const Finding& finding : work_->red)
      entries.push_back(
          fmt::format("- {} is **red on what is pushed**: {}\n", code(finding.task), code(finding.problem)));
    if (!work_->lacks.empty() && (!work_->is_checked || !work_->red.empty()))
      entries.push_back(
          fmt::format("- The run's checks saw uncommitted files: {}\n", code(list_paths(work_->lacks))));
    if (work_->base_moved_by > 0)
      entries.push_back(fmt::format("- {} has gained {} that the checks have not seen\n", code(work_->base),
                                    counted(work_->base_moved_by, "commit")));
    if (work_->earlier_commits > 0)
      entries.push_back(fmt::format("- It also holds {} that the run started from, and did not review\n",
                                    counted(work_->earlier_commits, "commit")));
    for (const auto& [id, commit] : commit_by_task_) {
      if (const auto task = state_->graph.find(id); !task || !is_done(*task))
        entries.push_back(fmt::format("- {} is the work of {}, which has since been reopened or removed\n",
                                      commit, code(id)));
    }
  }

  [[nodiscard]] Entries doubts() const {
    Entries entries;
    add_doubts_on_the_whole(entries);
    for (const TaskIndex task : state_->graph.tasks()) {
      if (is_done(task) && !state_->verified(task))
        entries.push_back(fmt::format("- {}: {}\n", name(task), code(why_unverified(*state_, task))));
      if (!is_done(task) && !state_->is_set_aside(task))
        entries.push_back(
            fmt::format("- {} is not done: it is {}\n", name(task), name_of(state_->graph.status(task))));
      for (const Check& check : state_->flaky_checks_of(task))
        entries.push_back(fmt::format("- {} is flaky: {} was both red and green on the same tree\n",
                                      name(task), name(check)));
    }
    return entries;
  }

  [[nodiscard]] std::string proof_of(TaskIndex task) const {
    const Attempt& attempt = state_->tasks[task].attempts.back();
    const std::string_view green = breach_of(*state_, task) ? "Green only at first" : "Green";
    std::string text;
    if (const auto commit = commit_by_task_.find(state_->graph.id(task)); commit != commit_by_task_.end())
      text = fmt::format("- Commit {}\n", commit->second);
    text += fmt::format("- Passed in attempt {}\n", state_->tasks[task].attempts.size());
    for (const StepRecord* step : attempt.gate()) {
      const std::string tests = describe_tests(attempt, *step);
      text += fmt::format("- {}: {}{}{}{}\n", step->expects_red ? "Red, as it had to be" : green,
                          name(*step->check), step->owner->empty() ? "" : " of " + code(*step->owner),
                          step->check->must_fail_first ? ", which was red before the work" : "",
                          tests.empty() ? "" : " (" + tests + ')');
    }
    if (!attempt.landed().empty() && !attempt.gate().empty() &&
        (attempt.details->gated_on != attempt.landed() || !attempt.has_gated_candidate()))
      text += "- Green at its landing, merged with other tasks' work\n";
    for (const StepRecord* review : attempt.reviews()) {
      if (const auto& verdict = review->result->verdict)
        text += fmt::format("- PASS from {}: {}\n", code(review->id()), code(verdict->evidence));
    }
    return text;
  }

  [[nodiscard]] Entries evidence() const {
    Entries entries;
    if (work_->is_checked && work_->red.empty())
      entries.emplace_back(
          "The run had uncommitted files, so its lasting checks ran again on what is pushed. They are "
          "green.\n\n");
    for (const TaskIndex task : state_->graph.tasks()) {
      const TaskSpec& spec = state_->spec(task);
      if (state_->is_set_aside(task)) continue;
      std::string text =
          fmt::format("### {}: {}\n\n",
                      code(spec.options->title.empty() ? spec.id : spec.id + ": " + spec.options->title),
                      name_of(state_->graph.status(task)));
      if (is_done(task)) {
        text += proof_of(task) + '\n';
      } else if (state_->waits_for_answer(task)) {
        text += fmt::format("- Asks: {}\n\n", code(state_->tasks[task].open_question()));
      } else if (!state_->tasks[task].cause.empty()) {
        text += fmt::format("- Cause: {}\n\n", code(describe_cause(*state_, task)));
      }
      entries.push_back(std::move(text));
    }
    return entries;
  }

  [[nodiscard]] std::string cost() const {
    const std::string spend = describe_spend(state_->spend());
    return fmt::format("\n## Cost\n\n{}\n", spend.empty() ? "No worker has reported any." : spend);
  }

  const RunState* state_;
  const ProposedWork* work_;
  PublicText public_;
  std::map<std::string, std::string> commit_by_task_;
};

}  // namespace

ProposedWork ProposedWork::of(const RunState& state) {
  ProposedWork work{.lacks = state.branch.base.uncommitted};
  std::erase_if(work.lacks,
                [&](const std::string& path) { return state.origin.plan_file.ends_with('/' + path); });
  for (const Landing& landing : state.branch.landings) {
    const auto task = state.graph.find(landing.task);
    const std::string title = task ? state.spec(*task).options->title : "";
    work.commits.push_back({landing.task, landing.commit, title});
  }
  return work;
}

std::string pull_request_title(const RunState& state, const RunFolder& folder, const ProposedWork& work) {
  const std::string_view goal = trim(state.plan->goal);
  const PublicText text(state, folder);
  if (const auto issue = issue_in(goal)) return text.title(issue->title);
  if (work.commits.size() == 1 && state.tasks.size() == 1) return text.title(work.commits.front().subject);
  if (!goal.empty())
    return text.title(trim(goal.substr(0, std::min(goal.find(". "), goal.find('\n'))), ". "));
  // Without a name of its own, a plan has its file's.
  if (work.commits.empty() || state.plan->name != Path(state.origin.plan_file).stem())
    return text.title(state.plan->name);
  const std::string& first = work.commits.front().subject;
  return text.title(work.commits.size() == 1
                        ? first
                        : fmt::format("{}, and {} more", trim(first, "."), work.commits.size() - 1));
}

std::string pull_request_text(const RunState& state, const RunFolder& folder, const ProposedWork& work,
                              std::size_t max_bytes) {
  return TextWriter(state, folder, work).write(max_bytes);
}

}  // namespace tgrun
