#pragma once

#include <span>

#include "runtime/machine/workspace/checkout.hpp"
#include "runtime/machine/workspace/sweep.hpp"

namespace tgrun {

/// A program that is ended with an SQLite database open leaves the latest changes in a log beside it. If that
/// is ignored they are lost, and if it is committed it overwrites later versions of the database with no
/// conflict. So this folds each such log among the `found` into its database, and says whether there was one.
[[nodiscard]] Result<bool> fold_write_ahead_logs(const Checkout& checkout, std::span<const Unlisted> found);

}  // namespace tgrun
