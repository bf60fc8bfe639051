#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/lines.hpp"
#include "runtime/machine/store/event_log.hpp"

// events.ndjson.
//
// The engine may be killed between any two bytes, others read the file while it grows, and people will open
// it with grep and jq. So it is only ever appended to, a JSON object a line, each with its own checksum. Only
// a last line with no line feed can be a write cut short, and only that is dropped; anything else that is
// wrong is reported, and the file is left alone. docs/event-log.md gives the fields.

namespace tgrun {

inline constexpr std::uint64_t all_events = std::numeric_limits<std::uint64_t>::max();

/// A line of the log, without what an editor may have put around it.
[[nodiscard]] std::string_view json_of(const Line& line);

struct Replay {
  RunState state;
  std::optional<std::size_t> torn_at;  ///< The offset of a torn last line.
  bool ends_in_line_feed = true;
  Line next{.number = 1};  ///< Where reading goes on.

  /// Folds the events that have been written since the last call, and shows `on_event` each once it is
  /// applied. An error names the file and the line.
  [[nodiscard]] Result<> read_on(const Path& file, const std::function<void(const Event&)>& on_event,
                                 std::uint64_t until_seq = all_events);
};

[[nodiscard]] Result<Replay> replay_log(const Path& file, std::uint64_t until_seq = all_events);

class LogFile final : public EventLog {
 public:
  explicit LogFile(Path file) : path_(std::move(file)) {}

  Result<RunState> recover() override;
  Result<> append(std::span<const Event> events) override;
  Result<> sync() override;

 private:
  Path path_;
  Descriptor file_;
  std::optional<std::size_t> torn_at_;
  bool owes_line_feed_ = false;
  bool folder_synced_ = false;
};

}  // namespace tgrun
