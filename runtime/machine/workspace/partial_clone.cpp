#include "runtime/machine/workspace/partial_clone.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

Result<> fetch_missing(const Repository& repository, Git::Args revisions) {
  if (repository.promisor().empty()) return {};
  revisions.insert(revisions.begin(), {"rev-list", "--quiet", "--objects", "--missing=print"});
  // A missing tree comes with those in it, and only then shows its missing files.
  for (int round = 0; round < 2; ++round) {
    std::string ids = TGRUN_TRY(repository.user_on_own_objects().run(revisions));
    if (std::erase(ids, '?') == 0) break;
    TGRUN_TRY(repository.user()
                  .with_setting("fetch.negotiationAlgorithm", "noop")
                  .run({"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no",
                        "--filter=blob:none", "--stdin", "--", repository.promisor()},
                       ids));
  }
  return {};
}

}  // namespace

Result<> fetch_missing_files(const Repository& repository, const std::string& commit) {
  const auto fetched = fetch_missing(repository, {"--no-walk", commit, "--"});
  if (fetched) return {};
  return bad_input(
      fmt::format("this partial clone lacks files that a slot needs, and {} did not give them: {}",
                  repository.promisor(), fetched.error().message));
}

Result<> fetch_missing_history(const Repository& repository, const std::string& commit) {
  const auto fetched = fetch_missing(repository, {"--max-count=2000", commit, "--branches", "--"});
  if (fetched) return {};
  return bad_input(
      fmt::format("this partial clone lacks old versions of files, so `git log -p` and `git blame` will fail "
                  "in a slot: {}",
                  fetched.error().message));
}

}  // namespace tgrun
