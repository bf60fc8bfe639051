#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/attempt/workers/prices.hpp"
#include "runtime/machine/store/activity_log.hpp"

namespace tgrun {

/// What a worker has said of its work so far.
class Transcript {
 public:
  Transcript(const WorkerSpec& worker, std::span<const ModelPrice> prices)
      : model(worker.model), worker_(&worker), prices_(prices) {}

  /// A later word on the same call takes the place of an earlier one.
  void update_call(const std::string& id, ModelCall call) { calls_[id] = std::move(call); }
  [[nodiscard]] ModelCall& call(const std::string& id) { return calls_[id]; }

  /// Logs a call whose counts are final.
  void close_call(const std::string& id);
  void close_all_calls();
  void add_call(const std::string& id, ModelCall call);

  /// The worker's own sums, which outrank those of its calls.
  void set_totals(std::vector<ModelCall> totals) { totals_ = std::move(totals); }

  /// What it has said so far was a word on the way, and no report. A FAIL in it still counts.
  void drop_report();
  [[nodiscard]] bool has_said_fail() const;

  void add(Activity::Kind kind, std::string_view name, std::string_view text);

  [[nodiscard]] std::optional<Usage> usage() const;
  [[nodiscard]] std::vector<Activity> take_activity() { return std::exchange(activity_, {}); }

  std::string model;  ///< For the calls that name none.
  std::string report;
  std::optional<Verdict> verdict;  ///< These two only where they are not in the report.
  std::string question;
  bool is_complete = false;  ///< It has given its last word, be that a report or an error.
  std::string failure;       ///< It gave up on the task.
  std::optional<Fault> fault;
  std::optional<Fault> retrying;  ///< It is waiting for its provider by itself.

 private:
  /// At the standard rates, since each may be the sum of several calls.
  [[nodiscard]] Usage usage_of(const std::vector<ModelCall>& calls) const;
  void add_surcharge(Usage& usage, const ModelCall& call) const;

  const WorkerSpec* worker_;
  std::span<const ModelPrice> prices_;
  std::map<std::string, ModelCall> calls_;
  std::set<std::string> closed_;
  std::vector<ModelCall> totals_;
  std::vector<Activity> activity_;
};

}  // namespace tgrun
