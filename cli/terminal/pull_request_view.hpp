#pragma once

#include <string>

#include "messages/forge.hpp"
#include "messages/ids.hpp"

namespace tgrun::cli {

/// What has become of the pull request, or in a dry run what would, and what to type next.
[[nodiscard]] std::string describe_pull_request(const PullRequest& request, const RunId& run,
                                                bool is_dry_run);
void print_pull_request_json(const PullRequest& request, const RunId& run);

/// "CI: 3 passed, 1 failed (lint)".
[[nodiscard]] std::string describe_checks(const PullRequestFeedback& feedback);

}  // namespace tgrun::cli
