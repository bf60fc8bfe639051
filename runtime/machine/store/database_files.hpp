#pragma once

#include <string>

namespace tgrun {

/// What SQLite adds to a database's name for the files that it keeps beside it.
inline constexpr const char* write_ahead_suffix = "-wal";
inline constexpr const char* write_ahead_index_suffix = "-shm";
inline constexpr const char* rollback_suffix = "-journal";

/// For a path that ends in one of these.
[[nodiscard]] inline std::string without_sqlite_suffix(const std::string& path) {
  return path.substr(0, path.rfind('-'));
}

/// The database whose log this is by its name. Any other path stays as it is.
[[nodiscard]] inline std::string database_of(const std::string& path) {
  const bool is_log = path.ends_with(write_ahead_suffix) || path.ends_with(rollback_suffix);
  return is_log ? without_sqlite_suffix(path) : path;
}

}  // namespace tgrun
