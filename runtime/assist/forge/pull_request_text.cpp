#include "runtime/assist/forge/pull_request_text.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "runtime/assist/forge/material.hpp"
#include "runtime/assist/forge/progress.hpp"
#include "runtime/assist/forge/public_text.hpp"
#include "runtime/assist/forge/remarks.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/probes.hpp"
#include "runtime/core/state/spend.hpp"
#include "runtime/core/state/verified.hpp"

namespace tgrun {

namespace {

using Entries = std::vector<std::string>;

std::string with_entries(std::string text, const Entries& entries, std::size_t max_bytes) {
  for (std::size_t shown = 0; shown < entries.size(); ++shown) {
    if (text.size() + entries[shown].size() > max_bytes)
      return text + fmt::format("\nThere is no room here for {} more.\n", entries.size() - shown);
    text += entries[shown];
  }
  return text.ends_with("\n\n") ? text.substr(0, text.size() - 1) : text;
}

std::string section_of(std::string_view heading, const Entries& entries, std::size_t max_bytes) {
  return entries.empty() ? "" : with_entries(fmt::format("\n## {}\n\n", heading), entries, max_bytes);
}

/// The reader opens it with a click.
std::string details_of(std::string_view summary, const Entries& entries, std::size_t max_bytes) {
  if (entries.empty()) return {};
  return with_entries(fmt::format("\n<details><summary>{}</summary>\n\n", summary), entries, max_bytes) +
         "\n</details>\n";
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
    const auto room = [&] { return (10 * tenth) - std::min(text.size(), 10 * tenth); };
    text += section_of("Evidence", evidence(), room());
    text += details_of("Each item", evidence_of_each_item(), room());
    return text + cost();
  }

 private:
  [[nodiscard]] std::string code(std::string_view text) const { return public_.code(text); }
  [[nodiscard]] std::string name(TaskIndex task) const { return code(state_->graph.id(task)); }
  [[nodiscard]] std::string name(const Check& check) const {
    return check.holdout.empty() ? code(check.run) : "a hold-out check";
  }
  [[nodiscard]] bool is_done(TaskIndex task) const { return state_->graph.status(task) == TaskStatus::done; }

  /// A fan-out does no work of its own, so once it has items, they are counted and doubted in its place.
  [[nodiscard]] bool has_own_work(TaskIndex task) const {
    return !state_->spec(task).is_unlisted() && items_of(*state_, task).empty();
  }

  [[nodiscard]] std::string summary() const {
    std::size_t total = 0;
    std::size_t done = 0;
    std::size_t verified = 0;
    for (const TaskIndex task : state_->graph.tasks()) {
      if (!has_own_work(task)) continue;
      ++total;
      if (is_done(task)) ++done;
      if (state_->verified(task) &&
          std::ranges::count(work_->red, state_->graph.id(task), &Finding::task) == 0)
        ++verified;
    }
    const std::string why = why_unfinished(*state_);
    return fmt::format("From tgrun's run `{}` of {}: {} of {} done, {} verified.{}\n", state_->id,
                       code(state_->plan->name), done, counted(total, "task"), verified,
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
    constexpr std::size_t most_item_commits = 10;
    const auto fan_out_for = [&](const std::string& id) {
      const auto task = state_->graph.find(id);
      return task ? state_->spec(*task).fan_out() : std::string_view();
    };
    std::map<std::string_view, std::size_t> counts;
    for (const auto& commit : work_->commits) ++counts[fan_out_for(commit.task)];
    std::set<std::string_view> summed_up;
    Entries entries;
    for (const auto& commit : work_->commits) {
      const std::string_view fan_out = fan_out_for(commit.task);
      if (fan_out.empty() || counts[fan_out] <= most_item_commits) {
        entries.push_back(fmt::format("- {} {}(task {})\n", commit.commit,
                                      commit.subject.empty() ? "" : code(commit.subject) + ' ',
                                      code(commit.task)));
      } else if (summed_up.insert(fan_out).second) {
        entries.push_back(fmt::format("- {} commits for the items of {}\n", counts[fan_out], code(fan_out)));
      }
    }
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
    Remarks remarks(*state_, public_);
    for (const TaskIndex task : state_->graph.tasks()) {
      const bool is_own = has_own_work(task);
      if (is_own && state_->is_set_aside(task))
        remarks.add(task, " is left out: " + code(describe_cause(*state_, task)));
      for (const Decision& decision : *state_->tasks[task].decisions)
        remarks.add(task, ": " + describe(decision));
      if (is_own && is_done(task) && state_->tasks[task].attempts.back().is_approved)
        remarks.add(task, ": The owner approved its work");
    }
    return remarks.lines();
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
    Remarks remarks(*state_, public_);
    for (const TaskIndex task : state_->graph.tasks()) {
      if (!has_own_work(task)) continue;
      if (is_done(task) && !state_->verified(task))
        remarks.add(task, ": " + code(why_unverified(*state_, task)));
      if (!is_done(task) && !state_->is_set_aside(task))
        remarks.add(task, fmt::format(" is not done: it is {}", name_of(state_->graph.status(task))));
      for (const Check& check : state_->flaky_checks_of(task))
        remarks.add(task, fmt::format(" is flaky: {} was both red and green on the same tree", name(check)));
    }
    std::ranges::move(remarks.lines(), std::back_inserter(entries));
    return entries;
  }

  [[nodiscard]] std::string describe_check(TaskIndex task, const StepRecord& step) const {
    const std::string_view green = breach_of(*state_, task) ? "Green only at first" : "Green";
    return fmt::format("{}: {}{}{}", step.expects_red ? "Red, as it had to be" : green, name(*step.check),
                       step.owner->empty() ? "" : " of " + code(*step.owner),
                       step.check->must_fail_first ? ", which was red before the work" : "");
  }

  [[nodiscard]] std::string proof_of(TaskIndex task) const {
    const Attempt& attempt = state_->tasks[task].attempts.back();
    std::string text;
    if (const auto commit = commit_by_task_.find(state_->graph.id(task)); commit != commit_by_task_.end())
      text = fmt::format("- Commit {}\n", commit->second);
    text += fmt::format("- Passed in attempt {}\n", state_->tasks[task].attempts.size());
    for (const StepRecord* step : attempt.gate()) {
      const std::string tests = describe_tests(attempt, *step);
      text += fmt::format("- {}{}\n", describe_check(task, *step), tests.empty() ? "" : " (" + tests + ')');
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

  /// Each check and the review, with the number of done items that it holds for.
  [[nodiscard]] std::string proof_of_items(TaskIndex fan_out) const {
    std::map<std::string, std::set<TaskIndex>> items_by_proof;
    for (const TaskIndex item : items_of(*state_, fan_out)) {
      if (!is_done(item)) continue;
      const Attempt& attempt = state_->tasks[item].attempts.back();
      for (const StepRecord* step : attempt.gate()) items_by_proof[describe_check(item, *step)].insert(item);
      for (const StepRecord* review : attempt.reviews()) {
        if (review->result->verdict) items_by_proof["PASS from a reviewer"].insert(item);
      }
    }
    std::string text = fmt::format("- Items: {}\n", describe_items(*state_, fan_out));
    for (const auto& [proof, items] : items_by_proof)
      text += fmt::format("- {} ({})\n", proof, counted(items.size(), "item"));
    return text;
  }

  [[nodiscard]] std::string evidence_of_item(TaskIndex item) const {
    const TaskState& progress = state_->tasks[item];
    std::string text = fmt::format("- {}: {}", name(item), name_of(state_->graph.status(item)));
    if (state_->waits_for_answer(item))
      return text + fmt::format(". Asks: {}\n", code(progress.open_question()));
    if (!is_done(item))
      return text + (progress.cause.empty() ? "" : ". Cause: " + code(describe_cause(*state_, item))) + '\n';
    text += fmt::format(" in attempt {}", progress.attempts.size());
    if (const auto commit = commit_by_task_.find(state_->graph.id(item)); commit != commit_by_task_.end())
      text += ", commit " + commit->second;
    for (const StepRecord* review : progress.attempts.back().reviews()) {
      if (const auto& verdict = review->result->verdict) text += ". PASS: " + code(verdict->evidence);
    }
    return text + '\n';
  }

  /// Those that are not done come first, since there may not be room for all.
  [[nodiscard]] Entries evidence_of_each_item() const {
    Entries entries;
    for (const bool are_done : {false, true}) {
      for (const TaskIndex task : state_->graph.tasks()) {
        if (state_->spec(task).options->item && !state_->is_set_aside(task) && is_done(task) == are_done)
          entries.push_back(evidence_of_item(task));
      }
    }
    return entries;
  }

  [[nodiscard]] Entries evidence() const {
    Entries entries;
    if (work_->is_checked && work_->red.empty())
      entries.emplace_back(
          "The run had uncommitted files, so its lasting checks ran again on what is pushed. They are "
          "green.\n\n");
    for (const TaskIndex task : state_->graph.tasks()) {
      const TaskSpec& spec = state_->spec(task);
      // A fan-out is set aside with any one of its items, and the others' work stands.
      const bool has_done_items = progress_of_items(*state_, task).of(TaskStatus::done) > 0;
      if (spec.options->item || (state_->is_set_aside(task) && !has_done_items)) continue;
      std::string text =
          fmt::format("### {}: {}\n\n",
                      code(spec.options->title.empty() ? spec.id : spec.id + ": " + spec.options->title),
                      name_of(shown_status(*state_, task)));
      if (spec.is_fan_out() && has_list(*state_, task)) {
        text += proof_of_items(task) + '\n';
      } else if (is_done(task)) {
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
