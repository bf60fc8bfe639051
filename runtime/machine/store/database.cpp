#include "runtime/machine/store/database.hpp"

#include <sqlite3.h>

#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

std::int64_t Database::Row::number(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string Database::Row::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return repair_utf8({bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))});
}

Result<Database> Database::open(const Path& file, bool is_writable) {
  constexpr int patience_ms = 2000;
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(
      file.c_str(), &handle, is_writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY,
      nullptr);
  Database database;
  database.file_ = file;
  database.handle_ = {handle, sqlite3_close};
  if (status != SQLITE_OK) return database.failure();
  sqlite3_busy_timeout(handle, patience_ms);
  return database;
}

Result<> Database::run_script(const char* statements) const {
  if (sqlite3_exec(handle_.get(), statements, nullptr, nullptr, nullptr) != SQLITE_OK) return failure();
  return {};
}

Result<> Database::run(const std::string& statement, std::initializer_list<Value> values,
                       const std::function<void(const Row&)>& take) const {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(handle_.get(), statement.c_str(), -1, &prepared, nullptr) != SQLITE_OK)
    return failure();
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  int position = 0;
  for (const Value& value : values) {
    const auto* text = std::get_if<std::string_view>(&value);
    const int status = text == nullptr
                           ? sqlite3_bind_int64(prepared, ++position, std::get<std::int64_t>(value))
                           : sqlite3_bind_text64(prepared, ++position, text->empty() ? "" : text->data(),
                                                 text->size(), SQLITE_STATIC, SQLITE_UTF8);
    if (status != SQLITE_OK) return failure();
  }
  for (int status = sqlite3_step(prepared); status != SQLITE_DONE; status = sqlite3_step(prepared)) {
    if (status != SQLITE_ROW) return failure();
    if (take) take(Row(prepared));
  }
  return {};
}

Result<std::int64_t> Database::number(const std::string& statement,
                                      std::initializer_list<Value> values) const {
  std::int64_t found = 0;
  TGRUN_TRY(run(statement, values, [&](const Row& row) { found = row.number(0); }));
  return found;
}

std::unexpected<Error> Database::failure() const {
  return cannot_go_on(file_.native() + ": " + sqlite3_errmsg(handle_.get()));
}

}  // namespace tgrun
