#include "runtime/assist/forge/remote_branch.hpp"

#include <string_view>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

Result<std::string> RemoteBranch::git(std::vector<std::string> words) const {
  words.insert(words.begin(), "git");
  UserPrograms::Ran ran = TGRUN_TRY(programs_->run(words));
  if (ran.status == 0) return std::move(ran.output);
  const bool wanted_login =
      contains_any(ran.errors, {"terminal prompts disabled", "Permission denied (", "Host key verification"});
  return cannot_go_on(fmt::format("git {} failed for {}:\n{}{}", words.at(1), label(), ran.complaint(),
                                  wanted_login ? "\ngit cannot ask you anything here. Load your key with "
                                                 "`ssh-add`, or set up a credential helper, as "
                                                 "`gh auth setup-git` does."
                                               : ""));
}

Result<std::string> RemoteBranch::fetch_from(const std::string& source) const {
  const std::string ref = "refs/heads/" + name_;
  const std::string tracking = "refs/remotes/" + label();
  const std::string listing = TGRUN_TRY(git({"ls-remote", "--", source, ref}));
  for (std::string_view line : split(listing, '\n')) {
    const std::string_view commit = take_until(line, '\t');
    if (line != ref) continue;  // The pattern also fits the end of a longer name.
    if (TGRUN_TRY(repository_->resolve(tracking)) != commit) {
      TGRUN_TRY(git({"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
                     "--no-auto-maintenance", "--", source, fmt::format("+{}:{}", ref, tracking)}));
    }
    return repository_->resolve(tracking);
  }
  return "";
}

Result<std::string> RemoteBranch::fetch() const {
  return fetch_from(remote_);
}

Result<std::string> RemoteBranch::fetch_as_pushed() const {
  const Git& user = repository_->user();
  const std::string pushes_to = TGRUN_TRY(user.line({"remote", "get-url", "--push", "--", remote_}));
  return fetch_from(pushes_to == TGRUN_TRY(user.line({"remote", "get-url", "--", remote_})) ? remote_
                                                                                            : pushes_to);
}

Result<> RemoteBranch::push(const std::string& commit, const std::string& expected) const {
  TGRUN_TRY(git({"push", "--quiet", "--no-follow-tags",
                 fmt::format("--force-with-lease=refs/heads/{}:{}", name_, expected), "--", remote_,
                 fmt::format("{}:refs/heads/{}", commit, name_)}));
  return {};
}

}  // namespace tgrun
