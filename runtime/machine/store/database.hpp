#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <variant>

#include "runtime/base/io/file.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace tgrun {

/// An SQLite file. Values only ever enter a statement as parameters.
class Database {
 public:
  using Value = std::variant<std::int64_t, std::string_view>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    [[nodiscard]] std::int64_t number(int column) const;
    [[nodiscard]] std::string text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  /// Each call waits up to two seconds for another process's lock.
  [[nodiscard]] static Result<Database> open(const Path& file, bool is_writable);

  [[nodiscard]] Result<> run_script(const char* statements) const;
  [[nodiscard]] Result<> run(const std::string& statement, std::initializer_list<Value> values = {},
                             const std::function<void(const Row&)>& take = {}) const;
  /// The first column of the last row; 0 without one.
  [[nodiscard]] Result<std::int64_t> number(const std::string& statement,
                                            std::initializer_list<Value> values = {}) const;

 private:
  [[nodiscard]] std::unexpected<Error> failure() const;

  Path file_;
  std::shared_ptr<sqlite3> handle_;
};

}  // namespace tgrun
