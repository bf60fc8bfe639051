#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "messages/error.hpp"
#include "messages/ids.hpp"

namespace tgrun {

/// Read a fan-out's items from the reports of `tasks`.
struct ListOrder {
  TaskIndex fan_out{};
  std::uint64_t report_seq = 0;  ///< By which the answer is known to be for the reports that still count.
  bool is_workers = false;       ///< They may have prose around the list.
  std::vector<std::string> tasks;

  bool operator==(const ListOrder&) const = default;
};

struct ListReport {
  ListOrder order;
  Result<std::vector<std::string>> items;
};

}  // namespace tgrun
