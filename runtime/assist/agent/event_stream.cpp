#include "runtime/assist/agent/event_stream.hpp"

#include <array>
#include <utility>

#include <curl/curl.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun::agent {
namespace {

class Receiver {
 public:
  Receiver(CURL* curl, const std::function<void(std::string_view)>& take) : curl_(curl), events_(take) {}

  static std::size_t write(const char* bytes, std::size_t /*one*/, std::size_t count, void* self) {
    return static_cast<Receiver*>(self)->receive({bytes, count}) ? count : 0;
  }

  [[nodiscard]] int status() const {
    long code = 0;
    curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  std::string finish() {
    events_.finish();
    return std::move(start_);
  }

 private:
  bool receive(std::string_view bytes) {
    constexpr std::size_t max_start_bytes = 4000;
    constexpr std::size_t max_reply_bytes = std::size_t{256} << 20;
    start_ += bytes.substr(0, max_start_bytes - start_.size());
    total_bytes_ += bytes.size();
    if (status() == 200) events_.add(bytes);
    return total_bytes_ <= max_reply_bytes;
  }

  CURL* curl_;
  EventSplitter events_;
  std::string start_;
  std::size_t total_bytes_ = 0;
};

}  // namespace

void EventSplitter::add(std::string_view bytes) {
  while (!bytes.empty()) {
    const bool ends_line = bytes.contains('\n');
    line_ += take_until(bytes, '\n');
    if (ends_line) read_line(std::exchange(line_, {}));
  }
}

void EventSplitter::finish() {
  read_line(std::exchange(line_, {}));
  read_line({});
}

void EventSplitter::read_line(std::string_view line) {
  line = trim(line);
  if (consume(line, "data:")) data_.append(line).push_back('\n');
  if (line.empty() && !data_.empty()) take_(trim(std::exchange(data_, {})));
}

EventStream::EventStream() : curl_(curl_easy_init(), curl_easy_cleanup) {}

HttpEnd EventStream::post(const HttpRequest& request, const std::function<void(std::string_view)>& take) {
  constexpr long connect_seconds = 30;
  CURL* curl = curl_.get();
  curl_slist* list =
      curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Expect:");
  for (const std::string& header : request.headers) list = curl_slist_append(list, header.c_str());
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(list, curl_slist_free_all);
  Receiver receiver(curl, take);
  std::array<char, CURL_ERROR_SIZE> cause{};

  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "tgrun");
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, connect_seconds);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Receiver::write);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &receiver);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  const CURLcode code = curl_easy_perform(curl);

  HttpEnd end{.status = receiver.status(), .body = receiver.finish()};
  if (code != CURLE_OK) end.network_error = cause.front() == '\0' ? curl_easy_strerror(code) : cause.data();
  if (curl_header* header = nullptr;
      curl_easy_header(curl, "Retry-After", 0, CURLH_HEADER, -1, &header) == CURLHE_OK)
    end.retry_after = header->value;
  curl_easy_reset(curl);
  return end;
}

}  // namespace tgrun::agent
