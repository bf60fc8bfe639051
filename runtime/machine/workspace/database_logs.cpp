#include "runtime/machine/workspace/database_logs.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/machine/store/database.hpp"
#include "runtime/machine/store/database_files.hpp"

namespace tgrun {
namespace {

constexpr std::string_view start_of_database = "SQLite format 3";
constexpr std::string_view start_of_write_ahead_log = "\x37\x7f\x06";
constexpr std::string_view start_of_hot_journal = "\xd9\xd5\x05\xf9";
/// Before the database is first written, and between transactions in the modes that keep it.
constexpr std::string_view start_of_cold_journal{"\0\0\0\0", 4};

bool is_readable_file(const Path& file) {
  std::error_code error;
  return is_regular_file(symlink_status(file, error)) && ::access(file.c_str(), R_OK) == 0;
}

bool starts_with(const Path& file, std::string_view start) {
  return is_readable_file(file) && read_file(file, start.size()) == start;
}

bool is_log(const Path& file) {
  if (!is_readable_file(database_of(file)) || !is_readable_file(file)) return false;
  if (std::error_code error; is_empty(file, error)) return true;
  return file.native().ends_with(write_ahead_suffix)
             ? starts_with(file, start_of_write_ahead_log)
             : starts_with(file, start_of_hot_journal) || starts_with(file, start_of_cold_journal);
}

/// SQLite rolls back as it opens, and folds as it closes. This query reads no table that a worker may have
/// made.
bool open_and_close(const Path& file) {
  const auto database = Database::open(file, true);
  return database && database->number("PRAGMA schema_version");
}

/// False if it is no database.
bool fold_on_copies(const Path& database, const Path& log) {
  // SQLite takes an empty file for a new database, and would delete whatever lies beside it.
  if (std::error_code error; is_empty(database, error)) return false;
  if (log.native().ends_with(write_ahead_suffix)) return open_and_close(database) && !path_exists(log);
  // A journal's last bytes may name any file, which SQLite would then delete. Not once a zero follows them.
  return append_file(log, std::string(1, '\0')) && open_and_close(database);
}

Result<bool> fold_log(const Checkout& checkout, const std::string& log) {
  const Path& tree = checkout.tree();
  const std::string database = database_of(log);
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

bool is_locked(const Path& file) {
  struct stat facts{};
  return ::stat(file.c_str(), &facts) == 0 && file_holds("/proc/locks", fmt::format(":{} ", facts.st_ino));
}

}  // namespace

Result<bool> fold_database_logs(const Checkout& checkout, std::span<const std::string> paths) {
  bool has_folded = false;
  for (const std::string& path : paths) {
    if (database_of(path) != path && is_log(checkout.tree() / path))
      has_folded |= TGRUN_TRY(fold_log(checkout, path));
  }
  return has_folded;
}

Result<Differences> compare_with_logs_folded(Checkout& checkout) {
  Differences differences = checkout.compare();
  std::vector<std::string> paths;
  std::ranges::transform(differences.unlisted, std::back_inserter(paths), &Unlisted::path);
  if (TGRUN_TRY(fold_database_logs(checkout, paths))) return checkout.compare();
  return differences;
}

bool is_index_of_log(const Path& file) {
  return file.native().ends_with(write_ahead_index_suffix) &&
         starts_with(without_sqlite_suffix(file), start_of_database);
}

bool belongs_to_open_database(const Path& file) {
  const std::string& name = file.native();
  return (name.ends_with(write_ahead_suffix) || name.ends_with(write_ahead_index_suffix)) &&
         is_log(without_sqlite_suffix(name) + write_ahead_suffix);
}

bool is_half_written(const Path& database) {
  return starts_with(database.native() + rollback_suffix, start_of_hot_journal);
}

std::string pending_log_of(const Path& database) {
  if (is_log(database.native() + write_ahead_suffix)) return write_ahead_suffix;
  const bool is_in_transaction = is_log(database.native() + rollback_suffix) && is_locked(database);
  return is_in_transaction || is_half_written(database) ? rollback_suffix : "";
}

}  // namespace tgrun
