#include "runtime/machine/workspace/work_inspection.hpp"

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {
namespace {

/// The markers that carrying the work left name a commit, unlike any that a file holds on purpose.
Result<std::vector<std::string>> unresolved(const Repository& repository, const ExecutorOrder& order,
                                            const std::string& tree) {
  std::vector<std::string> paths;
  if (order.conflicts.empty()) return paths;
  Git::Args args{"grep", "-l", "-z", "-E", "^(<{7}|>{7}) [0-9a-f]{40}", tree, "--"};
  for (const std::string& path : order.conflicts) args.push_back(":(literal)" + path);
  const std::string found = TGRUN_TRY(repository.engine().ask(args)).text;
  for (const std::string_view name : split(found, '\0')) paths.emplace_back(name.substr(tree.size() + 1));
  return paths;
}

}  // namespace

Result<Inspection> inspect_work(const Repository& repository, const ExecutorOrder& order,
                                const Slot::Contents& contents, const Protection& protection) {
  const auto changes = TGRUN_TRY(repository.changes(order.base, contents.tree));
  const bool only_reads = order.dispatch.abilities().read_only() && !order.supplied;
  auto breaches = changes;
  std::erase_if(breaches, [&](const Repository::Change& change) {
    return !only_reads && !protection.covers(change.path);
  });
  Inspection inspection{TGRUN_TRY(repository.without(contents.tree, breaches))};
  std::vector<std::string> paths = paths_of(breaches);
  if (!paths.empty()) {
    inspection.fault = (only_reads ? "its role only reads, so its changes are put back: "
                                   : "it changed protected paths, which are put back: ") +
                       list_paths(paths);
  } else if (paths = TGRUN_TRY(repository.filtered(changes)); !paths.empty() && !order.supplied) {
    inspection.fault =
        "it changed files that a git filter keeps, such as LFS or git-crypt, and no filter runs here: " +
        list_paths(paths);
  } else if (!contents.uncommittable.empty()) {
    inspection.fault =
        "it left what cannot be committed, such as a nested repository or an edit in a submodule: " +
        list_paths(contents.uncommittable);
  } else if (paths = TGRUN_TRY(unresolved(repository, order, inspection.tree)); !paths.empty()) {
    inspection.fault = "it left conflict markers in " + list_paths(paths);
  }
  return inspection;
}

}  // namespace tgrun
