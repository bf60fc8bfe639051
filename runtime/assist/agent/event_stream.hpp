#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace tgrun::agent {

struct HttpRequest {
  std::string url;
  std::vector<std::string> headers;
  std::string body;
};

struct HttpEnd {
  int status = 0;
  std::string network_error;  ///< Empty if the reply came whole.
  std::string body;           ///< The start of it.
  std::string retry_after;
};

/// Finds the server-sent events in a stream that comes in chunks of any size.
class EventSplitter {
 public:
  /// `take` gets the data of each event.
  explicit EventSplitter(std::function<void(std::string_view)> take) : take_(std::move(take)) {}

  void add(std::string_view bytes);
  /// Some servers leave out the empty line after their last event.
  void finish();

 private:
  void read_line(std::string_view line);

  std::function<void(std::string_view)> take_;
  std::string line_;
  std::string data_;
};

/// Posts JSON, and reads the reply as server-sent events. The connection is kept from one call to the next.
class EventStream {
 public:
  EventStream();

  /// `take` gets the data of each event of a successful reply. No redirect is followed: it would carry the
  /// key along.
  [[nodiscard]] HttpEnd post(const HttpRequest& request, const std::function<void(std::string_view)>& take);

 private:
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace tgrun::agent
