#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/following.hpp"
#include "cli/landed_work.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/pull_request_view.hpp"
#include "cli/user_engine.hpp"
#include "runtime/machine/process/environment.hpp"

namespace tgrun::cli {

namespace {

Result<PullRequest> push_and_tell(const RunId& run, const PullRequestOptions& options, bool json) {
  PullRequest request = TGRUN_TRY(TGRUN_TRY(open_engine())->open_pull_request(run, options));
  print_note(describe_pull_request(request, run, options.is_dry_run));
  if (request.state == PullRequestState::open && request.base_moved_by == 0) {
    // The user's own branch may be ahead of the remote's.
    const RunState state = TGRUN_TRY(RunChoice(run).read()).state;
    print_note(describe_moved_base(state, branch_status_of(state).base_moved_by));
  }
  if (json) {
    print_pull_request_json(request, run);
  } else if (options.is_dry_run && request.state == PullRequestState::open) {
    print_result(fmt::format("{}\n\n{}\n", request.title, request.text));
  } else {
    print_result(request.url + '\n');
  }
  return request;
}

}  // namespace

Result<int> pr_command(Invocation& call) {
  PullRequestOptions options;
  bool follows = false;
  Following following;
  RunChoice choice;
  const Arguments own{
      {"--base", &options.base,
       "The branch to merge into, with any commits of yours that it lacks (default: the run's base)",
       "BRANCH"},
      {"--remote", &options.remote, "The remote to push to (default: as git would, or your fork)", "NAME"},
      {"--draft", &options.is_draft, "Make it a draft, and leave it one"},
      {"--new", &options.opens_another, "Open another, after one that was closed or merged"},
      {"--dry-run", &options.is_dry_run, "Print the title and the text, and push nothing"},
      {"--follow", &follows,
       "Turn failed CI checks and new review comments into tasks, and push their work"}};
  const Arguments of_following = following.arguments();
  TGRUN_TRY(call.parse(own + of_following + Arguments{choice.argument(), call.json_flag()}));
  TGRUN_TRY(following.check());
  if (const auto given = to_words(of_following); !follows && !given.empty())
    return bad_input(fmt::format("{} is for --follow", given.front()));
  if (follows && options.is_dry_run) return bad_input("--follow pushes, so it cannot be a --dry-run");

  // A run that is started meanwhile must not take its place.
  const RunId run = TGRUN_TRY(choice.folder()).id();
  if (own_variable("TGRUN_RUN") == run && own_variable("TGRUN_ROLE").value_or("notify") != "notify")
    return bad_input("a step of the run cannot push its work; that is for a person");

  const auto push = [&] {
    auto request = push_and_tell(run, options, call.wants_json());
    options.opens_another = false;  // Or one that is closed while it is followed would be opened again.
    return request;
  };
  if (follows) return following.follow(RunChoice(run), push);
  const PullRequest request = TGRUN_TRY(push());
  const bool is_merged = request.state == PullRequestState::merged && request.had_commit;
  return request.state == PullRequestState::open || is_merged ? exit_status::ok : exit_status::not_done;
}

}  // namespace tgrun::cli
