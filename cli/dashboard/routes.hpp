#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "cli/dashboard/run_catalog.hpp"
#include "cli/dashboard/run_timeline.hpp"

namespace tgrun::cli {

/// The answers under /api/. They change nothing, and any thread may ask.
class Routes {
 public:
  /// A parameter of the request; empty if it has none of that name.
  using Query = std::function<std::string(const char*)>;

  explicit Routes(Store store) : store_(std::move(store)) {}

  /// JSON. A `bad_input` is for something that does not exist.
  [[nodiscard]] Result<std::string> answer(std::string_view route, const Query& query);

 private:
  [[nodiscard]] Result<RunTimeline*> timeline_of(const std::string& run);
  [[nodiscard]] Result<std::string> changes(const Query& query);

  Store store_;
  std::mutex mutex_;
  RunCatalog catalog_;
  std::list<RunTimeline> timelines_;  ///< Those asked for most lately, first.
};

}  // namespace tgrun::cli
