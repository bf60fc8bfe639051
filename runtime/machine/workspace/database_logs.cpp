#include "runtime/machine/workspace/database_logs.hpp"

#include <array>

#include <unistd.h>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/machine/store/database.hpp"
#include "runtime/machine/store/database_files.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"

namespace tgrun {
namespace {

bool is_readable_file(const Path& file) {
  std::error_code error;
  return is_regular_file(symlink_status(file, error)) && ::access(file.c_str(), R_OK) == 0;
}

/// SQLite may take a smaller file for a new database, and would then delete whatever lies beside it.
bool may_be_database(const Path& file) {
  constexpr std::uintmax_t least_page_bytes = 512;
  std::error_code error;
  return is_readable_file(file) && file_size(file, error) >= least_page_bytes;
}

/// SQLite rolls back as it opens, and folds as it closes. This query reads no table that a worker may have
/// made.
bool open_and_close(const Path& file) {
  const auto database = Database::open(file, true);
  return database && database->number("PRAGMA schema_version");
}

/// False if it is no database.
bool fold_on_copies(const Path& database, const Path& log) {
  if (log.native().ends_with(write_ahead_suffix)) return open_and_close(database) && !path_exists(log);
  // A journal's last bytes may name any file, which SQLite would then delete. Not once a zero follows them.
  return append_file(log, std::string(1, '\0')) && open_and_close(database);
}

Result<bool> fold_log(const Checkout& checkout, const std::string& log) {
  const Path& tree = checkout.tree();
  const std::string database = database_of(log);
  if (!may_be_database(tree / database) || !is_readable_file(tree / log)) return false;
  const TemporaryFile copies(checkout.git().scratch_file());
  TGRUN_TRY(make_private_folder(copies.path()));
  std::vector<std::string> written;
  for (const std::string& path : {database, log})
    TGRUN_TRY(copy_tree(tree, copies.path(), path, IfThere::keep, written));
  if (!fold_on_copies(copies.path() / database, copies.path() / log)) return false;

  TGRUN_TRY(copy_tree(copies.path(), tree, database, IfThere::replace, written));
  TGRUN_TRY(remove_tree(tree / log));
  if (const std::string index = database + write_ahead_index_suffix;
      checkout.listing().find(index) == nullptr)
    TGRUN_TRY(remove_tree(tree / index));
  return true;
}

bool starts_with(const Path& file, std::string_view magic) {
  return is_readable_file(file) && read_file(file, magic.size()) == magic;
}

/// It is empty until the first write.
bool has_write_ahead_log(const std::string& database) {
  const Path log = database + write_ahead_suffix;
  std::error_code error;
  return is_readable_file(database) && is_readable_file(log) &&
         (is_empty(log, error) || starts_with(log, "\x37\x7f\x06"));
}

std::string without_suffix(const std::string& path) {
  return path.substr(0, path.rfind('-'));
}

}  // namespace

Result<bool> fold_database_logs(const Checkout& checkout, std::span<const Unlisted> found,
                                std::string_view task) {
  bool has_folded = false;
  for (const Unlisted& file : found) {
    if (database_of(file.path) != file.path && !task.contains(file_name_of(file.path)))
      has_folded |= TGRUN_TRY(fold_log(checkout, file.path));
  }
  return has_folded;
}

Result<bool> fold_logs_of(const Checkout& checkout, const std::string& path, std::string_view task) {
  const std::array logs{Unlisted{path + write_ahead_suffix}, Unlisted{path + rollback_suffix}};
  return fold_database_logs(checkout, logs, task);
}

Result<Differences> compare_with_logs_folded(Checkout& checkout, std::string_view task) {
  Differences differences = checkout.compare();
  if (TGRUN_TRY(fold_database_logs(checkout, differences.unlisted, task))) return checkout.compare();
  return differences;
}

bool is_index_of_log(const Path& file) {
  return file.native().ends_with(write_ahead_index_suffix) &&
         starts_with(without_suffix(file), "SQLite format 3");
}

bool belongs_to_open_database(const Path& file) {
  const std::string& name = file.native();
  return (name.ends_with(write_ahead_suffix) || name.ends_with(write_ahead_index_suffix)) &&
         has_write_ahead_log(without_suffix(name));
}

std::string pending_log_of(const Path& database) {
  if (has_write_ahead_log(database)) return write_ahead_suffix;
  // Some modes keep the journal between transactions, without this start.
  const bool is_hot = starts_with(database.native() + rollback_suffix, "\xd9\xd5\x05\xf9");
  return is_hot ? rollback_suffix : "";
}

}  // namespace tgrun
