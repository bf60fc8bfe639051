#include "cli/terminal/pull_request_view.hpp"

#include <optional>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/summary.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"

namespace tgrun::cli {

namespace {

std::string describe_ended_request(const PullRequest& request, const RunId& run) {
  const std::string another = command_for("pr --new", {}, run);
  if (request.state == PullRequestState::closed)
    return fmt::format("The pull request was closed, so nothing is pushed. Reopen it, or for another: {}\n",
                       another);
  if (request.had_commit) return "The pull request is merged.\n";
  return fmt::format(
      "The pull request was merged with other commits than the run has now, so nothing is pushed.\n"
      "  To propose what is left: git fetch, then {}, then {}\n",
      command_for("rebase", request.moved_base, run), another);
}

}  // namespace

std::string describe_pull_request(const PullRequest& request, const RunId& run, bool is_dry_run) {
  if (request.state != PullRequestState::open) return describe_ended_request(request, run);
  const std::string branch = fmt::format("{}/{}", request.remote, request.branch);
  const std::string commits = counted(request.commits, "commit");
  const std::string place = fmt::format("{} of {}", request.base, request.repository);
  std::string text;
  if (is_dry_run) {
    text = fmt::format("Nothing is pushed. It would be {} on {}, for {}.\n", commits, branch, place);
  } else {
    text = request.had_commit ? fmt::format("{} has the run's work already. ", branch)
                              : fmt::format("Pushed {} to {}. ", commits, branch);
    text += fmt::format("The pull request for {} is {}.\n", place, request.is_new ? "open" : "up to date");
  }
  if (!request.why_draft.empty()) text += fmt::format("It is a draft, as {}.\n", request.why_draft);
  if (request.base_moved_by > 0) {
    text += fmt::format(
        "The base has moved: {} has {} that the checks have not seen.\n  To gate the work there: {}\n",
        request.moved_base, counted(request.base_moved_by, "commit"),
        command_for("rebase", request.moved_base, run));
  }
  return text;
}

void print_pull_request_json(const PullRequest& request, const RunId& run) {
  print_json([&](JsonWriter& json) {
    json.field("run", run);
    json.field("url", or_null(request.url));
    json.field("number", request.number == 0 ? std::nullopt : std::optional(request.number));
    json.field("state", request.state);
    json.field("draft", request.is_draft);
    json.field("new", request.is_new);
    json.field("repository", request.repository);
    json.field("base", request.base);
    json.field("remote", request.remote);
    json.field("branch", request.branch);
    json.field("commit", request.commit);
    json.field("base_moved_by", request.base_moved_by);
    json.field("title", request.title);
    json.field("text", request.text);
  });
}

std::string describe_checks(const PullRequestFeedback& feedback) {
  std::vector<std::string> parts;
  if (!feedback.passed.empty()) parts.push_back(fmt::format("{} passed", feedback.passed.size()));
  const auto add = [&](const std::vector<std::string>& names, std::string_view state) {
    if (!names.empty()) parts.push_back(fmt::format("{} {} ({})", names.size(), state, list_paths(names)));
  };
  add(feedback.pending, "pending");
  add(feedback.failed, "failed");
  add(feedback.stopped, "stopped");
  return parts.empty() ? "CI: no check so far" : fmt::format("CI: {}", fmt::join(parts, ", "));
}

}  // namespace tgrun::cli
