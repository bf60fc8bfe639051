#include "runtime/attempt/steps/held_calls.hpp"

#include <algorithm>

#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/redactor.hpp"

namespace tgrun {

std::vector<StepNews> HeldCalls::look() {
  constexpr std::size_t max_name_bytes = 200;
  constexpr std::size_t max_argument_bytes = 100'000;
  constexpr std::size_t max_waiting = 1000;
  std::vector<StepNews> news;
  JsonParser parser;
  calls_.read([&](std::string_view text) {
    const JsonValue line = parser.parse(text);
    const std::string id(json_text(line["id"]));
    if (json_flag_of(line["withdrawn"])) {
      if (held_since_ && queue_.front().id == id) {
        news.emplace_back(CallDecided{dispatch_, queue_.front().call.call, CallDecided::Decision::withdrawn});
        release_first();
      }
      std::erase_if(queue_, [&](const Waiting& waiting) { return waiting.id == id; });
    } else if (!id.empty() && queue_.size() < max_waiting) {
      queue_.push_back(
          {id,
           {dispatch_, ++count_, headline(json_text(line["server"]), max_name_bytes),
            headline(json_text(line["tool"]), max_name_bytes),
            excerpt(Redactor(secrets_).whole(json_source(line["arguments"])), max_argument_bytes)}});
    }
  });
  if (!held_since_ && !queue_.empty()) {
    held_since_ = Clock::now();
    news.emplace_back(queue_.front().call);
  }
  return news;
}

Result<> HeldCalls::hear(const CallDecided& decided) {
  if (!held_since_ || queue_.front().call.call != decided.call) return {};
  const std::string line = json_object([&](JsonWriter& json) {
    json.field("id", queue_.front().id);
    json.field("approved", decided.decision == CallDecided::Decision::approved);
    json.field("why", decided.why);
  });
  release_first();
  return append_file(decisions_, line + '\n');
}

void HeldCalls::release_first() {
  waited_ += Clock::now() - *std::exchange(held_since_, std::nullopt);
  queue_.pop_front();
}

}  // namespace tgrun
