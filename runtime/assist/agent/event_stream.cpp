#include "runtime/assist/agent/event_stream.hpp"

#include <array>
#include <optional>
#include <utility>

#include <curl/curl.h>

#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/environment.hpp"

namespace tgrun::agent {
namespace {

/// False ends the transfer.
using Receiver = std::function<bool(std::string_view)>;

std::size_t pass_on(const char* bytes, std::size_t /*one*/, std::size_t count, void* receiver) {
  return (*static_cast<Receiver*>(receiver))({bytes, count}) ? count : 0;
}

/// The certificates to trust. curl knows only where they lie on the system that it was built for.
std::optional<std::string> certificate_file() {
  for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (auto file = own_variable(variable); file && path_exists(*file)) return file;
  }
  // Debian, Arch and Alpine; Red Hat and Fedora; SUSE.
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt",
                           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem"}) {
    if (path_exists(file)) return file;
  }
  return std::nullopt;
}

int http_status(CURL* curl) {
  long code = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
  return static_cast<int>(code);
}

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
  constexpr std::size_t max_start_bytes = 4000;
  constexpr std::size_t max_reply_bytes = std::size_t{256} << 20;
  CURL* curl = curl_.get();
  curl_slist* list =
      curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Expect:");
  for (const std::string& header : request.headers) list = curl_slist_append(list, header.c_str());
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(list, curl_slist_free_all);
  HttpEnd end;
  EventSplitter events(take);
  Receiver receiver = [&, total_bytes = std::size_t{0}](std::string_view bytes) mutable {
    end.body += bytes.substr(0, max_start_bytes - end.body.size());
    total_bytes += bytes.size();
    if (http_status(curl) == 200) events.add(bytes);
    return total_bytes <= max_reply_bytes;
  };
  std::array<char, CURL_ERROR_SIZE> cause{};

  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  if (const auto file = certificate_file()) curl_easy_setopt(curl, CURLOPT_CAINFO, file->c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "tgrun");
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, connect_seconds);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &pass_on);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &receiver);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  const CURLcode code = curl_easy_perform(curl);

  events.finish();
  end.status = http_status(curl);
  if (code != CURLE_OK) end.network_error = cause.front() == '\0' ? curl_easy_strerror(code) : cause.data();
  if (curl_header* header = nullptr;
      curl_easy_header(curl, "Retry-After", 0, CURLH_HEADER, -1, &header) == CURLHE_OK)
    end.retry_after = header->value;
  curl_easy_reset(curl);
  return end;
}

}  // namespace tgrun::agent
