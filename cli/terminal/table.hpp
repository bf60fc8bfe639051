#pragma once

#include <string>
#include <vector>

namespace tgrun::cli {

using Row = std::vector<std::string>;

/// Rows in aligned columns, one line each. The last column is not padded.
[[nodiscard]] std::string format_table(std::vector<Row> rows);

}  // namespace tgrun::cli
