#pragma once

#include <span>

#include "runtime/machine/workspace/checkout.hpp"

namespace tgrun {

// While an SQLite database is open, and after its program was killed, a log lies beside it: a write-ahead log
// with its latest changes, or a rollback journal with what undoes a half-written one. If git ignores that
// log, rows are lost or the database is corrupt. And SQLite lays it over whatever version of the database it
// finds, with no conflict.

/// Folds each such log among the `paths` into its database, and says whether there was one.
[[nodiscard]] Result<bool> fold_database_logs(const Checkout& checkout, std::span<const std::string> paths);

/// As `Checkout::compare`, once the logs in the commit's folders are folded.
[[nodiscard]] Result<Differences> compare_with_logs_folded(Checkout& checkout);

/// Whether it is the index of a write-ahead log, which SQLite makes anew and writes even to read.
[[nodiscard]] bool is_index_of_log(const Path& file);

// For the user's own files. These open no database or index, since closing one would drop the locks of a
// program that embeds tgrun.

/// Whether it is the write-ahead log of a file beside it, or that log's index.
[[nodiscard]] bool belongs_to_open_database(const Path& file);

/// Whether a transaction has changed this file, and has neither ended nor been undone.
[[nodiscard]] bool is_half_written(const Path& database);

/// The suffix of the log that shows this file to be in use, or not closed. Empty if there is none.
[[nodiscard]] std::string pending_log_of(const Path& database);

}  // namespace tgrun
