#pragma once

#include "actors/actor.hpp"
#include "actors/run_context.hpp"

namespace tgrun {

using JournalHandle = Takes<Append, WriteSnapshot, CloseLog, SyncDue, Synced, LogFailed, LogClosed>;
using JournalClient = Takes<Written, Synced, LogFailed, LogClosed>;

/// The writer of a run's log and of state.json. An append is written at once, which outlives a killed engine.
/// Syncs are batched, since waiting for one after each task would cost a fifth of the throughput.
class Journal final : public Actor<JournalHandle> {
 public:
  Journal(caf::actor_config& config, std::shared_ptr<RunContext> run, JournalClient client);

  [[nodiscard]] const char* name() const override { return "journal"; }
  behavior_type make_behavior() override;
  void on_exit() override;

 private:
  void append(Append batch);
  void announce_written();
  void sync();
  void on_synced(Synced synced);
  void write_snapshot(std::string json);
  void close(CloseLog last);
  void fail(Error error);

  std::shared_ptr<RunContext> run_;
  JournalClient client_;
  std::vector<Event> unannounced_;
  std::uint64_t written_ = 0;
  std::uint64_t requested_ = 0;  ///< How far the latest sync goes.
  bool reminder_set_ = false;
  bool syncing_ = false;
  bool sync_again_ = false;
  bool takes_writes_ = true;
};

}  // namespace tgrun
