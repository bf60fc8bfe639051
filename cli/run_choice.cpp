#include "cli/run_choice.hpp"

#include <filesystem>

#include "cli/user_engine.hpp"
#include "runtime/base/io/file.hpp"

namespace tgrun::cli {
namespace {

/// Whether a run that would be chosen if it had moved here is on record as being elsewhere. This starts no
/// git.
bool may_have_moved(const Store& store, const Path& here, const RunId& named) {
  for (const RunEntry& entry : store.list()) {
    if (!named.empty() && entry.folder.id() != named) continue;
    if (entry.origin.workdir == here || entry.origin.directory == here) return false;
    if (path_exists(entry.folder.checkout_note())) return true;
  }
  return false;
}

}  // namespace

Result<RunFolder> find_run(const std::string& prefix) {
  const Store store = TGRUN_TRY(Store::of_user());
  const RunId named = prefix.empty() ? RunId() : TGRUN_TRY(store.find(prefix)).id();
  std::error_code error;
  const Path here = std::filesystem::current_path(error);
  if (!error && may_have_moved(store, here, named)) {
    // A verb that only reads has to work where no engine can.
    if (const auto engine = open_engine()) std::ignore = (*engine)->follow_move(here, named);
  }
  return named.empty() ? store.latest_of(std::filesystem::current_path()) : store.find(named);
}

}  // namespace tgrun::cli
