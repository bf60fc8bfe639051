#include "cli/dashboard/server.hpp"

#include <atomic>
#include <optional>
#include <thread>

#include <fmt/format.h>
#include <httplib.h>

#include "cli/dashboard/actions.hpp"
#include "cli/dashboard/caller.hpp"
#include "cli/dashboard/page.hpp"
#include "cli/dashboard/routes.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* address = "127.0.0.1";
constexpr const char* action_path = "/api/act";

struct Served {
  int status = 200;
  std::string body;
  const char* type = "text/plain; charset=utf-8";
};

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
  HttpServer(const Store& store, RunId first, Access access)
      : store_(store), routes_(store), first_(std::move(first)), access_(access), tokens_(store, access) {
    constexpr std::size_t max_request_bytes = 1 << 20;
    // A thread stays with its connection, so an idle one would hold up the others, and the end.
    http_.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_tcp_nodelay(true);
    http_.set_payload_max_length(max_request_bytes);
    // The default lets another process share the port. This only frees it at once for the next dashboard.
    http_.set_socket_options([](int socket) {
      constexpr int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    http_.set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      // The library does not hold them to the body's size.
      const_cast<httplib::Request&>(request).ranges.clear();
      const auto refusal = refusal_of(request);
      if (!refusal && request.method == "POST") return httplib::Server::HandlerResponse::Unhandled;
      send(refusal ? *refusal : reply_to(request), response);
      return httplib::Server::HandlerResponse::Handled;
    });
    // Only now has the body been read.
    http_.Post(action_path, [this](const httplib::Request& request, httplib::Response& response) {
      const auto done = act(store_, request.body);
      send(done ? Served{.body = "{}", .type = "application/json"}
                : Served{409, printable(done.error().message)},
           response);
    });
  }

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer() override { http_.stop(); }

  Result<> listen() {
    const std::vector<int> earlier = tokens_.earlier_ports();
    const auto free =
        std::ranges::find_if(earlier, [&](int port) { return http_.bind_to_port(address, port); });
    port_ = free == earlier.end() ? http_.bind_to_any_port(address) : *free;
    if (port_ < 0) return cannot_go_on(errno_message("listen on", address));
    tokens_.take_over(port_);
    thread_ = std::jthread([this] { http_.listen_after_bind(); });
    while (!http_.is_running()) std::this_thread::sleep_for(1ms);  // Before that, a stop would be missed.
    return {};
  }

  [[nodiscard]] std::string url() const override {
    return fmt::format("http://{}:{}/?token={}", address, port_, tokens_.newest());
  }

  void let_pages_catch_up() const override {
    if (Clock::now() - last_request_.load() < 3s) std::this_thread::sleep_for(1500ms);
  }

 private:
  [[nodiscard]] std::optional<Served> refusal_of(const httplib::Request& request) const {
    const std::string host = request.get_header_value("Host");
    if (!is_own_host(host)) return Served{403, "The dashboard answers only as 127.0.0.1 or localhost.\n"};
    if (!tokens_.admit(request.get_param_value("token")))
      return Served{403, "The token is missing or wrong. Open the address that tgrun printed.\n"};
    if (request.method == "GET" || request.method == "HEAD") return std::nullopt;
    if (access_ == Access::read) return Served{405, "This dashboard only reads.\n"};
    if (request.method != "POST" || request.path != action_path)
      return Served{405, "That can only be read.\n"};
    if (request.get_header_value("Origin") != "http://" + host)
      return Served{403, "Only the dashboard's own page may steer a run.\n"};
    if (!may_be_the_owner(request.remote_port, port_))
      return Served{403,
                    "Only the run's owner can steer it, and this may have come from a step or another user. "
                    "Use the command line.\n"};
    return std::nullopt;
  }

  Served reply_to(const httplib::Request& request) {
    last_request_ = Clock::now();
    std::string_view path = request.path;
    if (path == "/") return {.body = served_page(first_, access_), .type = "text/html; charset=utf-8"};
    if (!consume(path, "/api/")) return {404, "There is no such page.\n"};
    auto json = routes_.answer(path, [&](const char* name) { return request.get_param_value(name); });
    if (json) return {.body = std::move(*json), .type = "application/json"};
    return {json.error().kind == Error::Kind::bad_input ? 404 : 500, repair_utf8(json.error().message)};
  }

  Store store_;
  Routes routes_;
  RunId first_;
  Access access_;
  Tokens tokens_;
  std::atomic<Clock::time_point> last_request_;
  httplib::Server http_;
  int port_ = -1;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<DashboardServer>> DashboardServer::start(const Store& store, RunId first,
                                                                Access access) {
  auto server = std::make_unique<HttpServer>(store, std::move(first), access);
  TGRUN_TRY(server->listen());
  return server;
}

}  // namespace tgrun::cli
