#pragma once

#include <span>

#include "runtime/machine/workspace/checkout.hpp"
#include "runtime/machine/workspace/sweep.hpp"

namespace tgrun {

// While an SQLite database is open, and after its program was killed, its latest changes lie in a log beside
// it. If git ignores that log they are lost. And SQLite lays it over whatever version of the database it
// finds, with no conflict.

/// Folds each such log among the `found` into its database, and says whether there was one. It spares those
/// that the `task`'s words name.
[[nodiscard]] Result<bool> fold_write_ahead_logs(const Checkout& checkout, std::span<const Unlisted> found,
                                                 std::string_view task);

/// As `Checkout::compare`, once the logs in the commit's folders are folded.
[[nodiscard]] Result<Differences> compare_with_logs_folded(Checkout& checkout, std::string_view task);

/// Whether it is named as the log of a file beside it, or as that log's index. It opens neither, since
/// closing one would drop the locks of a program that embeds tgrun.
[[nodiscard]] bool belongs_to_open_database(const Path& file);

}  // namespace tgrun
