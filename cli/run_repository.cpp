#include "cli/run_repository.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/summary.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/workspace/delivery.hpp"

namespace tgrun::cli {
namespace {

std::string to_json(const Delivery& delivery, const RunState& state) {
  std::string text;
  JsonWriter json(text);
  json.object([&] {
    json.field("applied", delivery.conflicts.empty());
    json.field("complete", state.all_done());
    json.field("conflicts", delivery.conflicts | std::views::transform(repair_utf8));
    json.field("changed", delivery.changed | std::views::transform(repair_utf8));
    json.field("artifacts", delivery.artifacts.written | std::views::transform(repair_utf8));
    json.field("replaced", or_null(repair_utf8(delivery.artifacts.replaced.native())));
  });
  return text + '\n';
}

std::string describe_conflict(const Delivery& delivery, const RunState& state, bool to_branch) {
  if (to_branch) {
    return fmt::format(
        "No branch is made: the tasks changed files that were uncommitted when the run began: {}\n"
        "Bring the work into your checkout and commit it there: {}\n",
        list_paths(delivery.conflicts), command_for("apply", {}, state.id));
  }
  return fmt::format(
      "Nothing is changed: the run's work conflicts with your files in {}\n"
      "git may also ignore such a file, leave it out of a sparse checkout, or be unable to write it.\n"
      "Move your own changes to them aside and apply again, or commit them and resolve it with `git merge "
      "{}`.\n",
      list_paths(delivery.conflicts), RunRefs(state.id).branch_name());
}

std::string describe(const Delivery& delivery, const RunState& state, const std::string& branch) {
  std::string text = delivery.artifacts.written.empty() ? "Your files hold the run's work already.\n" : "";
  if (!branch.empty()) {
    text = fmt::format("Made the branch {}, with {}.\n", branch,
                       counted(state.branch.landings.size(), "commit"));
    if (state.branch.base.uncommitted_count > 0) {
      text += fmt::format("Its checks ran beside uncommitted files that it lacks: {}\n",
                          list_paths(state.branch.base.uncommitted));
    }
  } else if (!delivery.changed.empty()) {
    text = fmt::format("Changed {}, and committed nothing: {}\n", counted(delivery.changed.size(), "file"),
                       list_paths(delivery.changed));
  }
  const auto& [artifacts, replaced] = delivery.artifacts;
  if (!artifacts.empty()) text += fmt::format("Artifacts: {}\n", list_paths(artifacts));
  if (!replaced.empty()) text += fmt::format("What they replaced is kept in {}\n", replaced.native());
  if (!state.all_done())
    text += fmt::format("The run is only partly done, so this is the work of its done tasks: {}\n",
                        describe_progress(state));
  return text + describe_stale_commits(state);
}

/// As after a question that was only researched.
Result<bool> has_nothing_to_take(const RunState& state, const Repository& repository) {
  const auto has_artifacts = [](const TaskSpec& task) { return !task.options->artifacts.empty(); };
  return std::ranges::none_of(state.plan->tasks, has_artifacts) &&
         TGRUN_TRY(repository.tree_of(state.branch.tip())) ==
             TGRUN_TRY(repository.tree_of(state.branch.base.commit));
}

}  // namespace

Result<RunRepository> RunRepository::of(const ChosenRun& run) {
  if (run.state.branch.tip().empty()) {
    return bad_input(fmt::format(
        "run {} has no commits: in shared isolation the work is in the folder itself", run.state.id));
  }
  auto launcher = TGRUN_TRY(KeeperPool::create());
  auto scratch = std::make_unique<TemporaryFile>(run.folder.root() / fmt::format("scratch-{}", ::getpid()));
  Repository repository = TGRUN_TRY(Repository::open(*launcher, run.state.origin.workdir, scratch->path()));
  return RunRepository{std::move(launcher), std::move(scratch), std::move(repository)};
}

Result<std::string> describe_whereabouts(const ChosenRun& run) {
  const RunRefs refs(run.state.id);
  const RunRepository opened = TGRUN_TRY(RunRepository::of(run));
  std::string text;
  if (!run.state.all_done() && run.state.work_has_started) {
    text =
        "It goes on from its own base. To start from your files as they are now, run the plan with "
        "--fresh.\n";
  }
  const std::string displaced =
      TGRUN_TRY(opened.repository.user().run({"for-each-ref", "--format=  %(refname)", refs.displaced("")}));
  if (!displaced.empty())
    text += "Commits that the run did not make were taken off its branch, and are kept as:\n" + displaced;
  if (run.state.branch.landings.empty() || TGRUN_TRY(has_nothing_to_take(run.state, opened.repository)))
    return text;
  if (TGRUN_TRY(opened.repository.resolve(refs.branch())) != run.state.branch.tip()) {
    return text + fmt::format(
                      "The branch {} is checked out, so it was not moved. To catch up there: git merge "
                      "--ff-only {}\n",
                      refs.branch_name(), refs.tip());
  }
  return text +
         fmt::format(
             "The work is on the branch {}; your files are as they were.\n  See it:   {}\n  Take it:  {}\n",
             refs.branch_name(), command_for("diff", {}, run.state.id),
             command_for("apply", {}, run.state.id));
}

Result<int> apply_run(const ChosenRun& run, const std::string& branch, bool json) {
  const RunRepository opened = TGRUN_TRY(RunRepository::of(run));
  if (run.state.branch.landings.empty()) {
    print_note("There is nothing to apply: no task has landed.\n");
    return exit_status::not_done;
  }
  const Delivery delivery =
      TGRUN_TRY(branch.empty() ? apply_to_checkout(opened.repository, run.state, run.folder)
                               : apply_to_branch(opened.repository, run.state, branch));
  if (json) print_data(to_json(delivery, run.state));
  if (!delivery.conflicts.empty()) {
    print_note(describe_conflict(delivery, run.state, !branch.empty()));
    return exit_status::not_done;
  }
  print_note(describe(delivery, run.state, branch));
  return exit_status::ok;
}

}  // namespace tgrun::cli
