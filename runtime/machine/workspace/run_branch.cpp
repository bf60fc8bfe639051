#include "runtime/machine/workspace/run_branch.hpp"

#include <future>
#include <map>
#include <set>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/history/landing_message.hpp"
#include "runtime/machine/workspace/conflicts.hpp"
#include "runtime/machine/workspace/red_tests.hpp"
#include "runtime/machine/workspace/replay.hpp"

namespace tgrun {

std::vector<std::string> for_an_event(const std::vector<std::string>& paths) {
  std::vector<std::string> texts;
  std::ranges::transform(paths | std::views::take(max_listed_paths), std::back_inserter(texts), repair_utf8);
  return texts;
}

Result<CommitResult> start_attempt(const Repository& repository, const RunRefs& refs,
                                   const CheckpointOrder& order) {
  const std::string& tip = order.dispatch.commit;
  RedBase base = TGRUN_TRY(put_on_tip(repository, tip, order.red_tests, order.former_tips));
  CommitResult result{.commit = base.commit, .base = order.red_tests.empty() ? "" : base.commit};
  if (order.carried.empty()) {
    result.tree = TGRUN_TRY(repository.tree_of(base.commit));
  } else {
    // An earlier attempt has the red tests in it already, with their conflicts resolved.
    const std::string& ours = order.is_supplied ? base.commit : tip;
    const Repository::Merge merged =
        TGRUN_TRY(merge_work(repository, ours, order.carried, order.former_tips));
    // A command cannot resolve a conflict, but it can do its work again on the other side's file.
    const bool is_command = order.dispatch.spec().prompt.empty() && !order.is_supplied;
    result.tree = TGRUN_TRY(is_command ? decide_for(repository, ours, merged)
                                       : tree_to_resolve(repository, merged, ours, order.carried));
    const std::string message = order.is_supplied ? TGRUN_TRY(repository.message_of(order.carried))
                                                  : "Earlier work on " + order.dispatch.spec().id;
    result.commit = TGRUN_TRY(repository.commit(result.tree, {base.commit}, message));
    base.conflicts = merged.conflicts;
  }
  result.conflicts = for_an_event(base.conflicts);
  result.checkpoint = result.commit;
  // The tip has a ref already. The attempt then gets its own while its slot is reset.
  if (result.commit != tip) {
    TGRUN_TRY(
        repository.set_ref(refs.attempt(order.dispatch.spec().id, order.dispatch.attempt), result.commit));
  }
  return result;
}

Result<CommitResult> make_candidate(const Repository& repository, const RunId& run, const MergeOrder& order,
                                    const Protection& protection, const std::vector<std::string>& secrets) {
  const std::string& tip = order.dispatch.commit;
  const Repository::Merge merged = TGRUN_TRY(merge_work(repository, tip, order.work, order.former_tips));
  if (!merged.conflicts.empty()) {
    return CommitResult{.failure = fmt::format("the work conflicts with {}, in {}",
                                               order.former_tips.empty() ? "what other tasks have landed"
                                                                         : "the branch as it is now",
                                               list_paths(merged.conflicts)),
                        .conflicts = for_an_event(merged.conflicts)};
  }
  // An edit follows its file, which another task may have moved to a protected path.
  auto paths = tip == order.base ? std::vector<std::string>()
                                 : paths_of(TGRUN_TRY(protection.breaches(tip, merged.tree)));
  if (order.has_red_tests) {
    for (const std::string& test : TGRUN_TRY(files_of_red_tests(repository, order.base)))
      std::erase(paths, test);
  }
  if (!paths.empty()) {
    return CommitResult{.failure =
                            "merged with what other tasks have landed, the work changes protected paths: " +
                            list_paths(paths)};
  }
  const std::string described = TGRUN_TRY(landing_message(repository, run, order, secrets));
  const std::string message = TGRUN_TRY(message_between(repository, described, tip, merged.tree));
  return CommitResult{.commit = TGRUN_TRY(repository.commit(merged.tree, {tip}, message)),
                      .tree = merged.tree};
}

Result<> move_tip(const Repository& repository, const RunRefs& refs, const std::string& commit,
                  std::set<std::string> own_commits) {
  auto publishing = std::async([&] { return repository.publish(commit); });
  const std::string known = TGRUN_TRY(repository.user().run(
      {"for-each-ref", "--format=%(refname) %(objectname) %(if)%(worktreepath)%(then)in-use%(end)",
       refs.tip(), refs.branch()}));
  std::map<std::string, std::string> moves{{refs.tip(), ""}, {refs.branch(), ""}};
  for (std::string_view line : split(known, '\n')) {
    const std::string ref(take_until(line, ' '));
    const std::string_view before = moves[ref] = take_until(line, ' ');
    if (before == commit || !line.empty()) moves.erase(ref);
  }
  std::string orders;
  std::set<std::string> looked_at = std::move(own_commits);
  for (const auto& [ref, before] : moves) {
    orders += before.empty() ? fmt::format("create {} {}\n", ref, commit)
                             : fmt::format("update {} {} {}\n", ref, commit, before);
    if (!before.empty() && looked_at.insert(before).second &&
        !TGRUN_TRY(repository.is_ancestor(before, commit)) &&
        TGRUN_TRY(repository.user().run({"for-each-ref", "--contains", before, refs.line("")})).empty()) {
      orders += fmt::format("update {} {}\n", refs.displaced(before), before);
    }
  }
  const Publication objects = TGRUN_TRY(publishing.get());
  TGRUN_TRY(repository.user().run({"update-ref", "--no-deref", "-m", "tgrun", "--stdin"}, orders));
  return {};
}

Result<> forget_run(const Repository& repository, const RunRefs& refs) {
  const std::string branch = TGRUN_TRY(repository.resolve(refs.branch()));
  const bool keeps_tip = !branch.empty() && branch != TGRUN_TRY(repository.resolve(refs.tip()));
  const std::string names =
      TGRUN_TRY(repository.user().run({"for-each-ref", "--format=%(refname)", refs.prefix()}));
  std::string orders;
  for (const std::string_view name : split(names, '\n')) {
    if (!name.starts_with(refs.displaced("")) && (name != refs.tip() || !keeps_tip))
      orders += fmt::format("delete {}\n", name);
  }
  TGRUN_TRY(repository.user().run({"update-ref", "--no-deref", "--stdin"}, orders));
  return {};
}

}  // namespace tgrun
