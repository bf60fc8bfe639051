#include "cli/dashboard/server.hpp"

#include <atomic>
#include <thread>

#include <fmt/format.h>
#include <httplib.h>

#include "cli/dashboard/page.hpp"
#include "cli/dashboard/routes.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* address = "127.0.0.1";

struct Served {
  int status = 200;
  std::string body;
  const char* type = "text/plain; charset=utf-8";
};

/// In a time that does not tell how much of it is right.
bool is_same_secret(std::string_view given, std::string_view secret) {
  unsigned difference = given.size() == secret.size() ? 0 : 1;
  for (std::size_t i = 0; i < std::min(given.size(), secret.size()); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ secret[i]);
  return difference == 0;
}

/// Any port will do, since `ssh -L` may bring the page to another.
bool is_own_host(std::string_view header) {
  const std::string name = to_lower(take_until(header, ':'));
  return (name == address || name == "localhost") && std::ranges::all_of(header, is_digit);
}

void send(Served reply, httplib::Response& response) {
  response.status = reply.status;
  response.set_header("Cache-Control", "no-store");
  response.set_header("Referrer-Policy", "no-referrer");
  response.set_header("X-Content-Type-Options", "nosniff");
  response.set_header("Content-Security-Policy", "frame-ancestors 'none'");
  // A body with a provider is sent as it is. Compressing one would take longer than sending it over loopback.
  const std::size_t size = reply.body.size();
  response.set_content_provider(
      size, reply.type,
      [body = std::move(reply.body)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        return sink.write(&body[offset], length);
      });
}

class HttpServer final : public DashboardServer {
 public:
  HttpServer(Store store, RunId first) : routes_(std::move(store)), first_(std::move(first)) {
    // A thread stays with its connection, so an idle one would hold up the others, and the end.
    http_.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_tcp_nodelay(true);
    http_.set_socket_options([](int /*socket*/) {});  // The default lets another process share the port.
    http_.set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      // The library does not hold them to the body's size.
      const_cast<httplib::Request&>(request).ranges.clear();
      send(reply_to(request), response);
      return httplib::Server::HandlerResponse::Handled;
    });
  }

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer() override { http_.stop(); }

  Result<> listen() {
    port_ = http_.bind_to_any_port(address);
    if (port_ < 0) return cannot_go_on(errno_message("listen on", address));
    thread_ = std::jthread([this] { http_.listen_after_bind(); });
    while (!http_.is_running()) std::this_thread::sleep_for(1ms);  // Before that, a stop would be missed.
    return {};
  }

  [[nodiscard]] std::string url() const override {
    return fmt::format("http://{}:{}/?token={}", address, port_, token_);
  }

  void let_pages_catch_up() const override {
    if (Clock::now() - last_request_.load() < 3s) std::this_thread::sleep_for(1500ms);
  }

 private:
  Served reply_to(const httplib::Request& request) {
    if (!is_own_host(request.get_header_value("Host")))
      return {403, "The dashboard answers only as 127.0.0.1 or localhost.\n"};
    if (!is_same_secret(request.get_param_value("token"), token_))
      return {403, "The token is missing or wrong. Open the address that tgrun printed.\n"};
    if (request.method != "GET" && request.method != "HEAD") return {405, "The dashboard only reads.\n"};
    last_request_ = Clock::now();
    std::string_view path = request.path;
    if (path == "/") return {.body = served_page(first_), .type = "text/html; charset=utf-8"};
    if (!consume(path, "/api/")) return {404, "There is no such page.\n"};
    auto json = routes_.answer(path, [&](const char* name) { return request.get_param_value(name); });
    if (json) return {.body = std::move(*json), .type = "application/json"};
    return {json.error().kind == Error::Kind::bad_input ? 404 : 500, repair_utf8(json.error().message)};
  }

  Routes routes_;
  RunId first_;
  std::string token_ = random_token();
  std::atomic<Clock::time_point> last_request_;
  httplib::Server http_;
  int port_ = -1;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<DashboardServer>> DashboardServer::start(Store store, RunId first) {
  auto server = std::make_unique<HttpServer>(std::move(store), std::move(first));
  TGRUN_TRY(server->listen());
  return server;
}

}  // namespace tgrun::cli
