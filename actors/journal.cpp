#include "actors/journal.hpp"

#include <spdlog/logger.h>

#include "runtime/machine/store/reports.hpp"

namespace tgrun {
namespace {

/// Half of the 100 ms within which an event is synced; the sync itself has the rest.
constexpr Duration sync_delay{50};

/// state.json is derived, so the run goes on without it.
void note_snapshot(const RunContext& run, const Result<>& written) {
  if (!written) run.logger->warn("{}", written.error().message);
}

Result<> finish_log(const RunContext& run, const CloseLog& last) {
  TGRUN_TRY(run.log->append(last.events));
  TGRUN_TRY(run.log->sync());
  note_snapshot(run, last.write_snapshot());
  remove_empty_reports(run.steps.folder);
  std::ignore = remove_tree(run.steps.folder.scratch());
  return {};
}

}  // namespace

Journal::Journal(caf::actor_config& config, std::shared_ptr<RunContext> run, JournalClient client)
    : Actor(config), run_(std::move(run)), client_(std::move(client)) {}

Journal::behavior_type Journal::make_behavior() {
  return {[this](Append& batch) { append(std::move(batch)); },
          [this](WriteSnapshot& snapshot) { write_snapshot(std::move(snapshot.json)); },
          [this](CloseLog& last) {
            last_ = std::move(last);
            write_next();
          },
          [this](Appended& batch) { on_appended(std::move(batch)); },
          [this](SyncDue /*due*/) {
            reminder_set_ = false;
            announce_written();
            if (requested_ < written_) sync();
          },
          [this](Synced synced) { on_synced(synced); },
          [this](LogFailed& failure) { fail(std::move(failure.error)); },
          [this](LogClosed closed) { tell(client_, closed); }};
}

void Journal::on_exit() {
  announce_written();
  last_.reset();
  run_.reset();
  client_ = nullptr;
}

void Journal::append(Append batch) {
  std::ranges::move(batch.events, std::back_inserter(unwritten_.events));
  unwritten_.sync_now |= batch.sync_now;
  write_next();
}

/// Not on the thread of the syncs, which a step that needs none would then wait for.
void Journal::write_next() {
  if (!takes_writes_ || is_writing_) return;
  if (unwritten_.events.empty()) {
    if (last_) close();
    return;
  }
  is_writing_ = true;
  run_->services->lasting->post([run = run_, self = self(), batch = std::exchange(unwritten_, {})]() mutable {
    auto written = run->log->append(batch.events);
    written ? tell(self, Appended{std::move(batch.events), batch.sync_now})
            : tell(self, LogFailed{std::move(written.error())});
  });
}

void Journal::on_appended(Appended batch) {
  is_writing_ = false;
  written_ = batch.events.back().seq;
  tell(client_, Written{written_});
  if (batch.sync_now) sync();
  std::ranges::move(batch.events, std::back_inserter(unannounced_));
  if (!std::exchange(reminder_set_, true)) {
    remind(sync_delay, SyncDue{});
    announce_written();
  }
  write_next();
}

/// After a quiet spell at once, and otherwise with the next sync: waking a subscriber costs more than an
/// event.
void Journal::announce_written() {
  if (!unannounced_.empty()) announce(*run_, std::exchange(unannounced_, {}));
}

void Journal::sync() {
  if (!takes_writes_) return;
  if (syncing_) {
    sync_again_ = true;
    return;
  }
  syncing_ = true;
  sync_again_ = false;
  requested_ = written_;
  run_->services->disk->post([run = run_, self = self(), seq = written_] {
    auto synced = run->log->sync();
    synced ? tell(self, Synced{seq}) : tell(self, LogFailed{std::move(synced.error())});
  });
}

void Journal::on_synced(Synced synced) {
  run_->logger->trace("synced up to event {}", synced.seq);
  syncing_ = false;
  tell(client_, synced);
  if (sync_again_) sync();
}

void Journal::write_snapshot(std::string json) {
  if (!takes_writes_) return;
  run_->services->disk->post([run = run_, json = std::move(json)] {
    note_snapshot(*run, replace_file(run->steps.folder.snapshot(), json));
  });
}

void Journal::close() {
  takes_writes_ = false;
  announce_written();
  // Answered through this actor's mailbox, behind the failure of any sync before it.
  run_->services->disk->post(
      [run = run_, self = self(), last = *std::exchange(last_, std::nullopt)]() mutable {
        auto finished = finish_log(*run, last);
        if (finished) announce(*run, std::move(last.events));
        finished ? tell(self, LogClosed{}) : tell(self, LogFailed{std::move(finished.error())});
      });
}

void Journal::fail(Error error) {
  announce_written();
  takes_writes_ = false;
  tell(client_, LogFailed{std::move(error)});
}

}  // namespace tgrun
