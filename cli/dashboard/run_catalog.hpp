#pragma once

#include <map>

#include "runtime/base/json/json_writer.hpp"
#include "runtime/machine/store/run_follower.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {

/// All runs of a store, for a page that asks each second. A live run is followed; of a stopped one only the
/// summary is kept, until its log grows.
class RunCatalog {
 public:
  void write(JsonWriter& json, const Store& store);

 private:
  struct Entry {
    std::optional<RunFollower> live;
    std::uintmax_t log_bytes = 0;
    Result<std::string> summary;
  };

  static void refresh(Entry& entry, const RunFolder& folder);

  std::map<RunId, Entry> entries_;
};

}  // namespace tgrun::cli
