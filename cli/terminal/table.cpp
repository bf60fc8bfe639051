#include "cli/terminal/table.hpp"

#include "cli/terminal/console.hpp"
#include "cli/terminal/width.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {

std::string format_table(std::vector<Row> rows) {
  constexpr std::size_t max_cell_bytes = 200;
  constexpr std::size_t max_padding = 40;
  std::vector<std::size_t> widths;
  for (Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = printable(headline(row[column], max_cell_bytes));
      widths[column] = std::max(widths[column], std::min(width_of(row[column]), max_padding));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += padded(row[column], widths[column]) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace tgrun::cli
