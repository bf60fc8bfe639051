#include "runtime/machine/store/event_reader.hpp"

#include <algorithm>
#include <deque>
#include <future>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/store/event_decoder.hpp"

namespace tgrun {
namespace {

constexpr std::size_t batch_bytes = std::size_t{1} << 18;
constexpr std::size_t max_batches_ahead = 3;

std::string_view json_of(std::string_view line) {
  line = trim(line);
  consume(line, byte_order_mark);
  return line;
}

LoggedEvent decode_line(EventDecoder& decoder, const Line& line) {
  return {decoder.decode(json_of(line.text)), line.number, line.offset, line.offset + line.text.size(),
          line.terminated};
}

/// Copies of lines, which outlast the reader's buffer.
class LineBatch {
 public:
  void add(const Line& line) {
    text_ += line.text;
    lines_.emplace_back(line, line.text.size());
  }

  [[nodiscard]] bool is_full() const { return text_.size() >= batch_bytes; }

  [[nodiscard]] std::vector<LoggedEvent> decode() const {
    EventDecoder decoder;
    std::vector<LoggedEvent> events;
    events.reserve(lines_.size());
    std::string_view rest = text_;
    for (auto [line, size] : lines_) {
      line.text = rest.substr(0, size);
      rest.remove_prefix(size);
      events.push_back(decode_line(decoder, line));
    }
    return events;
  }

 private:
  std::string text_;
  std::vector<std::pair<Line, std::size_t>> lines_;
};

/// Each call says whether more is wanted.
class ReadAhead {
 public:
  explicit ReadAhead(const std::function<bool(const LoggedEvent&)>& take) : take_(&take) {}

  bool add(const Line& line) {
    if (json_of(line.text).empty()) return true;
    if (line.text.size() > batch_bytes) return drain() && take_uncopied(line);
    batch_.add(line);
    if (!batch_.is_full()) return true;
    ahead_.push_back(std::async(&LineBatch::decode, std::exchange(batch_, {})));
    return ahead_.size() <= max_batches_ahead || take_oldest();
  }

  bool drain() {
    while (!ahead_.empty()) {
      if (!take_oldest()) return false;
    }
    return std::ranges::all_of(std::exchange(batch_, {}).decode(), std::cref(*take_));
  }

 private:
  bool take_oldest() {
    const auto events = ahead_.front().get();
    ahead_.pop_front();
    return std::ranges::all_of(events, std::cref(*take_));
  }

  /// The parser's buffers are several times the line's size, so they go before the event is folded.
  [[nodiscard]] bool take_uncopied(const Line& line) const {
    const LoggedEvent logged = [&] {
      EventDecoder decoder;
      return decode_line(decoder, line);
    }();
    return (*take_)(logged);
  }

  const std::function<bool(const LoggedEvent&)>* take_;
  LineBatch batch_;
  std::deque<std::future<std::vector<LoggedEvent>>> ahead_;
};

}  // namespace

Result<> read_events(const Path& file, const std::function<bool(const LoggedEvent&)>& take, Line first) {
  constexpr std::size_t max_line_bytes = std::size_t{1} << 30;  // The largest plan fits with room to spare.
  ReadAhead reader(take);
  bool is_wanted = true;
  const auto add = [&](const Line& line) {
    is_wanted = reader.add(line);
    return is_wanted;
  };
  auto read = read_lines(file, max_line_bytes, add, first, LongLine::refuse);
  // A fault counts only once the lines before it have been taken.
  if (!is_wanted || !reader.drain()) return {};
  return read;
}

}  // namespace tgrun
