#include "runtime/machine/store/log_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/evolve.hpp"
#include "runtime/machine/store/event_decoder.hpp"
#include "runtime/machine/store/event_encoder.hpp"

namespace tgrun {

std::string_view json_of(const Line& line) {
  std::string_view text = trim(line.text);
  consume(text, byte_order_mark);
  return text;
}

Result<> Replay::read_on(const Path& file, const std::function<void(const Event&)>& on_event,
                         std::uint64_t until_seq) {
  constexpr std::size_t max_line_bytes = std::size_t{1} << 30;  // The largest plan fits with room to spare.
  constexpr std::size_t long_line_bytes = std::size_t{1} << 18;
  EventDecoder decoder;
  std::optional<std::string> refusal;
  torn_at.reset();
  const auto take = [&](const Line& line) {
    if (state.seq >= until_seq) return false;
    const std::string_view json = json_of(line);
    if (json.empty()) return true;
    // A parser's buffers are several times its longest line, so those of a long one go before it is folded.
    const auto event = json.size() > long_line_bytes ? EventDecoder().decode(json) : decoder.decode(json);
    if (!event && !line.terminated) {
      torn_at = line.offset;
      return false;
    }
    if (const auto applied = event ? evolve(state, *event) : std::unexpected(event.error()); !applied) {
      refusal = fmt::format("{}:{}: {}", file.native(), line.number, applied.error().message);
      return false;
    }
    ends_in_line_feed = line.terminated;
    next = {.number = line.number, .offset = line.offset + line.text.size()};
    if (on_event) on_event(*event);
    return true;
  };
  TGRUN_TRY(read_lines(file, max_line_bytes, take, next, LongLine::refuse));
  if (refusal) return cannot_go_on(std::move(*refusal));
  return {};
}

Result<Replay> replay_log(const Path& file, std::uint64_t until_seq) {
  Replay replay;
  TGRUN_TRY(replay.read_on(file, {}, until_seq));
  return replay;
}

Result<RunState> LogFile::recover() {
  file_ = Descriptor::open(path_, O_WRONLY | O_CREAT | O_APPEND);
  if (!file_) return cannot_go_on(errno_message("write", path_.native()));
  Replay replay = TGRUN_TRY(replay_log(path_));
  torn_at_ = replay.torn_at;
  owes_line_feed_ = !replay.ends_in_line_feed;
  return std::move(replay.state);
}

Result<> LogFile::append(std::span<const Event> events) {
  std::string lines = std::exchange(owes_line_feed_, false) ? "\n" : "";
  for (const Event& event : events) encode_event(event, lines);
  const auto torn_at = std::exchange(torn_at_, std::nullopt);
  if ((torn_at && ::ftruncate(file_.get(), static_cast<off_t>(*torn_at)) != 0) || !file_.write_all(lines)) {
    return cannot_go_on(errno_message("write", path_.native()));
  }
  return {};
}

Result<> LogFile::sync() {
  if (::fdatasync(file_.get()) != 0) return cannot_go_on(errno_message("sync", path_.native()));
  if (std::exchange(folder_synced_, true)) return {};
  // A new file, and the new folder around it, last only once their names do.
  for (const Path& folder : {path_.parent_path(), path_.parent_path().parent_path()}) {
    ::fsync(Descriptor::open(folder, O_RDONLY).get());
  }
  return {};
}

}  // namespace tgrun
