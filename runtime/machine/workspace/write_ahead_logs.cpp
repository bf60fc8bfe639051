#include "runtime/machine/workspace/write_ahead_logs.hpp"

#include <unistd.h>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/machine/store/database.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"

namespace tgrun {
namespace {

std::string database_of(const std::string& log) {
  return log.substr(0, log.rfind('-'));
}

bool is_readable_file(const Path& file) {
  std::error_code error;
  return is_regular_file(symlink_status(file, error)) && ::access(file.c_str(), R_OK) == 0;
}

/// SQLite folds the log as it closes. This query reads no table that a worker may have made.
bool open_and_close(const Path& file) {
  const auto database = Database::open(file, true);
  return database && database->number("PRAGMA schema_version");
}

/// On copies, since SQLite would also follow a journal that a worker has put there.
Result<bool> fold_log_of(const Checkout& checkout, const std::string& database) {
  const Path& tree = checkout.tree();
  const std::string log = database + "-wal";
  if (!is_readable_file(tree / database) || !is_readable_file(tree / log)) return false;
  // SQLite takes an empty file for a new database, and would delete whatever lies beside it.
  if (std::error_code error; is_empty(tree / database, error)) return false;
  const TemporaryFile copies(checkout.git().scratch_file());
  TGRUN_TRY(make_private_folder(copies.path()));
  std::vector<std::string> written;
  for (const std::string& path : {database, log})
    TGRUN_TRY(copy_tree(tree, copies.path(), path, IfThere::keep, written));
  if (!open_and_close(copies.path() / database) || path_exists(copies.path() / log)) return false;

  TGRUN_TRY(copy_tree(copies.path(), tree, database, IfThere::replace, written));
  TGRUN_TRY(remove_tree(tree / log));
  if (checkout.listing().find(database + "-shm") == nullptr)
    TGRUN_TRY(remove_tree(tree / (database + "-shm")));
  return true;
}

}  // namespace

Result<bool> fold_write_ahead_logs(const Checkout& checkout, std::span<const Unlisted> found,
                                   std::string_view task) {
  bool has_folded = false;
  for (const Unlisted& file : found) {
    if (file.path.ends_with("-wal") && !task.contains(file_name_of(file.path)))
      has_folded |= TGRUN_TRY(fold_log_of(checkout, database_of(file.path)));
  }
  return has_folded;
}

Result<Differences> compare_with_logs_folded(Checkout& checkout, std::string_view task) {
  Differences differences = checkout.compare();
  if (TGRUN_TRY(fold_write_ahead_logs(checkout, differences.unlisted, task))) return checkout.compare();
  return differences;
}

bool belongs_to_open_database(const Path& file) {
  const std::string& name = file.native();
  return (name.ends_with("-wal") || name.ends_with("-shm")) && is_readable_file(database_of(name));
}

}  // namespace tgrun
