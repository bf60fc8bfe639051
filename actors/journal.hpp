#pragma once

#include "actors/actor.hpp"
#include "actors/run_context.hpp"
#include "messages/orchestrator.hpp"

namespace tgrun {

/// A job of the journal's own has put these events into the log.
struct Appended {
  std::vector<Event> events;
  bool sync_now = false;
};
struct SyncDue {};

using JournalHandle = Takes<Append, WriteSnapshot, CloseLog, Appended, SyncDue, Synced, LogFailed, LogClosed>;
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
  void write_next();
  void on_appended(Appended batch);
  void announce_written();
  void sync();
  void on_synced(Synced synced);
  void write_snapshot(std::string json);
  void close();
  void fail(Error error);

  std::shared_ptr<RunContext> run_;
  JournalClient client_;
  Append unwritten_;  ///< What has come while a write is under way.
  std::optional<CloseLog> last_;
  std::vector<Event> unannounced_;
  std::uint64_t written_ = 0;
  std::uint64_t requested_ = 0;  ///< How far the latest sync goes.
  bool reminder_set_ = false;
  bool is_writing_ = false;
  bool syncing_ = false;
  bool sync_again_ = false;
  bool takes_writes_ = true;
};

}  // namespace tgrun
