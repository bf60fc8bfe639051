#pragma once

#include <memory>
#include <string>
#include <vector>

#include "messages/error.hpp"
#include "messages/events.hpp"

namespace tgrun {

/// Make the run's branch again, and move the tip there. No step runs meanwhile.
struct RebuildOrder {
  struct Landed {
    std::string task;
    std::string commit;
    bool is_wanted = true;
    std::string work;  ///< As its task had made it.
  };

  std::shared_ptr<const Plan> plan;
  std::string old_base;
  std::string base;
  std::vector<Landed> landings;
};

struct RebuildReport {
  Result<BranchRebuilt> result;
};

}  // namespace tgrun
