#include "runtime/assist/forge/proposal.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "runtime/assist/forge/progress.hpp"
#include "runtime/assist/forge/pull_request_text.hpp"
#include "runtime/assist/forge/remote_branch.hpp"
#include "runtime/assist/forge/remotes.hpp"
#include "runtime/assist/forge/request_body.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {

namespace {

/// The local branch that the run's base came from; empty if none.
std::string users_branch_of(const RunState& state) {
  std::string_view name = state.branch.base.branch;
  return consume(name, "refs/heads/") ? std::string(name) : "";
}

class Proposer {
 public:
  Proposer(const Proposal& proposal, const PullRequestOptions& options)
      : proposal_(&proposal),
        state_(proposal.state),
        options_(&options),
        work_{.commits = proposal.history.commits} {}

  Result<PullRequest> propose() && {
    record_ = TGRUN_TRY(PullRequestRecord::load(proposal_->folder));
    if (!options_->remote.empty() && options_->remote != record_.push_remote) {
      record_.push_remote = options_->remote;
      record_.target_remote.clear();
    }
    TGRUN_TRY(find_request());
    if (request_ && request_->state != PullRequestState::open) return outcome();
    TGRUN_TRY(choose_base());
    theirs_ = TGRUN_TRY(own_branch().fetch_as_pushed());
    TGRUN_TRY(weigh_base());
    TGRUN_TRY(keep_others_commits());
    TGRUN_TRY(check_what_is_pushed());
    write_text();
    if (options_->is_dry_run) return outcome();

    TGRUN_TRY(note_intent());
    // Unfinished work is never in a request that is ready, not even for a moment.
    if (request_ && wants_draft() && !request_->is_draft) TGRUN_TRY(set_draft(true));
    TGRUN_TRY(push());
    TGRUN_TRY(request_ ? update() : open());
    return outcome();
  }

 private:
  [[nodiscard]] const std::string& tip() const { return proposal_->history.head; }
  [[nodiscard]] bool wants_draft() const { return options_->is_draft || !why_draft().empty(); }

  [[nodiscard]] std::string why_draft() const {
    const std::string why = why_unfinished(*state_);
    return why.empty() && !work_.red.empty() ? "a check is red without the run's uncommitted files" : why;
  }

  [[nodiscard]] RemoteBranch branch_on(const std::string& remote, const std::string& name) const {
    return {*proposal_->repository, *proposal_->programs, remote, name};
  }
  [[nodiscard]] RemoteBranch own_branch() const { return branch_on(route_.push_remote, route_.head.branch); }
  [[nodiscard]] std::string base_label() const { return branch_on(route_.target_remote, base_).label(); }

  [[nodiscard]] std::string command(std::string_view verb, std::string_view word) const {
    return fmt::format("tgrun {} {} --run {}", verb, shell_word(word), state_->id);
  }

  /// Those that `commit` has and none of the `others`, which may be empty.
  [[nodiscard]] Result<std::vector<std::string>> commits_only_in(
      const std::string& commit, const std::vector<std::string>& others) const {
    if (commit.empty()) return {};
    Git::Args args{"rev-list", "--ignore-missing", commit};
    for (const std::string& other : others) {
      if (!other.empty()) args.push_back('^' + other);
    }
    const std::string listing = TGRUN_TRY(proposal_->repository->user_on_own_objects().run(args));
    const auto ids = split(listing, '\n');
    return std::vector<std::string>(ids.begin(), ids.end());
  }

  Result<> find_request() {
    route_ = TGRUN_TRY(route_of(*state_, *proposal_->repository, *proposal_->programs, record_));
    request_ = TGRUN_TRY(route_.request());
    if (request_ && request_->state != PullRequestState::open && options_->opens_another) request_.reset();
    return {};
  }

  /// What the branch that the run's base came from is called on a remote; empty if there was none.
  [[nodiscard]] Result<std::string> published_name() const {
    std::string_view name = state_->branch.base.branch;
    if (consume(name, "refs/remotes/")) {
      take_until(name, '/');
      return name == route_.head.branch ? "" : std::string(name);
    }
    const std::string local = users_branch_of(*state_);
    const std::string tracked =
        TGRUN_TRY(git_setting(proposal_->repository->user(), "branch." + local + ".merge"));
    name = tracked;
    return consume(name, "refs/heads/") ? std::string(name) : local;
  }

  Result<bool> try_base(const std::string& remote, const std::string& name) {
    base_ = name;
    base_commit_ = name.empty() ? "" : TGRUN_TRY(branch_on(remote, name).fetch());
    return !base_commit_.empty();
  }

  Result<> choose_base() {
    std::string name = options_->base.empty() && request_ ? request_->base : options_->base;
    if (name.empty()) {
      const std::string own = TGRUN_TRY(published_name());
      if (TGRUN_TRY(try_base(route_.target_remote, own))) return {};
      // Work on a branch that only the user's fork has is proposed there.
      const bool is_fork =
          route_.target_remote != route_.push_remote && own != route_.head.source.default_branch;
      if (is_fork && TGRUN_TRY(try_base(route_.push_remote, own))) {
        record_.push_remote = record_.target_remote = route_.push_remote;
        return find_request();
      }
      name = route_.head.target.default_branch;
    }
    if (TGRUN_TRY(try_base(route_.target_remote, name))) return {};
    return bad_input(
        fmt::format("the remote \"{}\" has no branch \"{}\". Push that first, or name another with --base.",
                    route_.target_remote, name));
  }

  /// The history lies on the user's own commits, which they may not mean to publish.
  Result<> weigh_base() {
    const std::string& start = proposal_->history.base;
    const bool is_empty = TGRUN_TRY(commits_only_in(tip(), {base_commit_})).empty();
    if (is_empty || (work_.commits.empty() && !request_)) {
      return bad_input(fmt::format("there is nothing to propose: the run has no change that {} lacks{}",
                                   base_label(),
                                   request_ ? ". Its pull request is left as it is: " + request_->url : ""));
    }
    const std::size_t unpushed = TGRUN_TRY(commits_only_in(start, {base_commit_, theirs_})).size();
    if (unpushed > 0 && options_->base.empty()) {
      return bad_input(
          fmt::format("nothing is pushed: the run started from {} that {} lacks. Push that first, or:\n"
                      "  To leave it out:   {}\n  To propose it too: {}",
                      counted(unpushed, "commit"), base_label(), command("rebase", base_label()),
                      command("pr --base", base_)));
    }
    work_.base = base_;
    work_.earlier_commits = TGRUN_TRY(commits_only_in(start, {base_commit_})).size();
    work_.base_moved_by = TGRUN_TRY(commits_only_in(base_commit_, {tip()})).size();
    return {};
  }

  /// The lease alone would not do: it holds for any commit that was fetched a moment ago.
  [[nodiscard]] Result<> keep_others_commits() const {
    const std::set<std::string> own(record_.pushed.begin(), record_.pushed.end());
    auto lost = TGRUN_TRY(commits_only_in(theirs_, {tip(), base_commit_, record_.base}));
    std::erase_if(lost, [&](const std::string& commit) { return own.contains(commit); });
    if (lost.empty()) return {};
    return bad_input(fmt::format(
        "nothing is pushed: {} has {} that tgrun did not put there, and the run lacks.\n"
        "  To put the run's work on top: {}",
        own_branch().label(), counted(lost.size(), "commit"), command("rebase", own_branch().label())));
  }

  /// The run's checks saw the user's uncommitted files, and the history has none of those.
  Result<> check_what_is_pushed() {
    const Repository& repository = *proposal_->repository;
    for (const std::string& path : TGRUN_TRY(repository.changed_paths(tip(), state_->branch.tip()))) {
      if (repository.root() / path != state_->origin.plan_file) work_.lacks.push_back(path);
    }
    if (work_.lacks.empty()) return {};
    work_.is_checked = true;
    // Another task may bring more checks, and change nothing.
    const std::string checked = fmt::format("{} {}", tip(), state_->seq);
    if (record_.green != checked) work_.red = TGRUN_TRY(proposal_->find_red(tip()));
    if (work_.red.empty()) record_.green = checked;
    return {};
  }

  void write_text() {
    work_.repository_url = route_.head.target.url;
    const RequestBody body(request_ ? request_->text : "");
    text_ = body.with(pull_request_text(*state_, proposal_->folder, work_, body.room()));
    title_ = request_ ? request_->title : pull_request_title(*state_, proposal_->folder, work_);
  }

  Result<> note_intent() {
    record_.push_remote = route_.push_remote;
    record_.target_remote = route_.target_remote;
    record_.head = tip();
    record_.base = base_commit_;
    for (std::string& commit : TGRUN_TRY(commits_only_in(tip(), {base_commit_, theirs_}))) {
      if (std::ranges::count(record_.pushed, commit) == 0) record_.pushed.push_back(std::move(commit));
    }
    if (options_->is_draft) {
      record_.is_own_draft = false;
    } else if (!request_ || !request_->is_draft) {
      record_.is_own_draft = wants_draft();
    }
    return record_.save(proposal_->folder);
  }

  [[nodiscard]] Result<> push() const {
    if (theirs_ == tip()) return {};
    auto pushed = own_branch().push(tip(), theirs_);
    if (!pushed && !route_.head.source.may_push) {
      pushed.error().message += fmt::format(
          "\nYou may not push to {}. Fork it, add the fork as a remote, and name that with --remote.",
          route_.head.source.path);
    }
    return pushed;
  }

  Result<> set_draft(bool is_draft) {
    TGRUN_TRY(route_.forge->set_draft(route_.head, request_.value(), is_draft));
    request_.value().is_draft = is_draft;
    return {};
  }

  Result<> open() {
    auto opened = route_.forge->open(
        route_.head, {.is_draft = wants_draft(), .title = title_, .text = text_, .base = base_});
    if (!opened) {
      opened.error().message += fmt::format("\nThe work is pushed to {}. To try again: tgrun pr --run {}",
                                            own_branch().label(), state_->id);
      return std::unexpected(opened.error());
    }
    request_ = std::move(*opened);
    is_new_ = true;
    return {};
  }

  Result<> update() {
    const Forge::Request& request = request_.value();
    if (trim(request.text) != trim(text_) || request.base != base_)
      TGRUN_TRY(route_.forge->edit(route_.head, request, text_, base_));
    if (!record_.is_own_draft || wants_draft()) return {};
    TGRUN_TRY(set_draft(false));
    record_.is_own_draft = false;
    return record_.save(proposal_->folder);
  }

  [[nodiscard]] PullRequest outcome() const {
    const Forge::Request request = request_.value_or(Forge::Request());
    const bool is_open = request.state == PullRequestState::open;
    return {.number = request.number,
            .url = request.url,
            .state = request.state,
            .repository = route_.head.target.path,
            .base = is_open ? base_ : request.base,
            .remote = route_.push_remote,
            .branch = route_.head.branch,
            .commit = tip(),
            .commits = work_.commits.size(),
            .title = is_open ? title_ : request.title,
            .text = text_,
            .is_new = is_new_,
            .had_commit = (is_open ? theirs_ : request.commit) == tip(),
            .is_draft = request.is_draft || (is_open && wants_draft()),
            .why_draft = why_draft(),
            .base_moved_by = work_.base_moved_by,
            .moved_base = branch_on(route_.target_remote, is_open ? base_ : request.base).label()};
  }

  const Proposal* proposal_;
  const RunState* state_;
  const PullRequestOptions* options_;
  ProposedWork work_;
  PullRequestRecord record_;
  Route route_;
  std::optional<Forge::Request> request_;
  std::string base_;
  std::string base_commit_;
  std::string theirs_;  ///< Where the run's branch is on the remote.
  std::string title_;
  std::string text_;
  bool is_new_ = false;
};

}  // namespace

Result<Route> route_of(const RunState& state, const Repository& repository, const UserPrograms& programs,
                       const PullRequestRecord& record) {
  Route route = TGRUN_TRY(Route::find(repository.user(), programs,
                                      {users_branch_of(state), record.push_remote, record.target_remote}));
  route.head.branch = RunRefs(state.id).branch_name();
  return route;
}

Result<PullRequest> propose(const Proposal& proposal, const PullRequestOptions& options) {
  return Proposer(proposal, options).propose();
}

}  // namespace tgrun
