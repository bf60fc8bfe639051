#include "runtime/machine/control/control_socket.hpp"

#include <array>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/base/json/json_reader.hpp"
#include "runtime/machine/store/event_decoder.hpp"
#include "runtime/machine/store/event_encoder.hpp"
#include "runtime/machine/store/run_lock.hpp"

namespace tgrun {
namespace {

using namespace std::chrono_literals;

/// Calls `bind` or `connect`. An address holds 108 bytes and a store may lie deeper, so the folder is named
/// by its descriptor.
Descriptor socket_at(const Path& file, int (*attach)(int, const sockaddr*, socklen_t)) {
  const auto folder = Descriptor::open(file.parent_path(), O_PATH);
  if (!folder) return {};
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/{}", folder.get(), file.filename().native())
      .copy(address.sun_path, sizeof address.sun_path - 1);
  if (!socket || attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return {};
  return socket;
}

ucred peer_of(const Descriptor& socket) {
  ucred peer{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof peer;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

/// A sandbox hides the store of its own run, but not the user's other stores. Its PID namespace gives it
/// away.
bool is_owner(const ucred& peer) {
  std::error_code error;
  return peer.uid == ::geteuid() &&
         std::filesystem::equivalent("/proc/self/ns/pid", fmt::format("/proc/{}/ns/pid", peer.pid), error);
}

std::unexpected<Error> refuse_stranger() {
  return bad_input("only the run's owner can steer it, and not from inside a sandbox or a container");
}

/// Then it closes its side, which ends the message.
void send_message(const Descriptor& socket, std::string_view text) {
  std::ignore = socket.send_all(text);
  ::shutdown(socket.get(), SHUT_WR);
}

/// Empty if the other side falls silent, or goes, before the end.
std::string receive_message(const Descriptor& socket) {
  constexpr std::size_t max_bytes = std::size_t{1} << 30;
  std::string text;
  std::array<char, 65536> buffer;
  for (;;) {
    const auto count = socket.read_some(buffer);
    if (count == 0) return text;
    if (count < 0 || text.size() > max_bytes) return {};
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
}

std::string encode_answer(const Result<>& answer) {
  constexpr std::size_t max_bytes = 4000;  // It fits the socket's buffer, so sending it never blocks.
  if (answer) return "{}";
  return json_object({{"error", excerpt(answer.error().message, max_bytes)},
                      {"is_bad_input", answer.error().kind == Error::Kind::bad_input}});
}

Result<> decode_answer(std::string_view text) {
  JsonParser parser;
  const JsonValue json = parser.parse(text);
  if (json.is_object() && !is_there(json["error"])) return {};
  return (json_flag_of(json["is_bad_input"]) ? bad_input
                                             : cannot_go_on)(std::string(json_text(json["error"])));
}

}  // namespace

Result<std::unique_ptr<ControlSocket>> ControlSocket::open(const RunFolder& folder,
                                                           std::shared_ptr<SteeringInbox> inbox) {
  const Path file = folder.control_socket();
  ::unlink(file.c_str());  // A killed engine's.
  Descriptor listener = socket_at(file, ::bind);
  if (!listener || ::chmod(file.c_str(), S_IRUSR | S_IWUSR) != 0 || ::listen(listener.get(), SOMAXCONN) != 0)
    return cannot_go_on(errno_message("listen at", file.native()));
  return std::make_unique<ControlSocket>(file, std::move(listener), std::move(inbox));
}

ControlSocket::ControlSocket(Path file, Descriptor listener, std::shared_ptr<SteeringInbox> inbox)
    : file_(std::move(file)),
      listener_(std::move(listener)),
      inbox_(std::move(inbox)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

ControlSocket::~ControlSocket() {
  ::unlink(file_.c_str());
}

void ControlSocket::serve(const std::stop_token& stop) const {
  constexpr timeval patience{.tv_sec = 2};
  const auto wake = [](const Descriptor& socket) { return [&socket] { ::shutdown(socket.get(), SHUT_RD); }; };
  const std::stop_callback end_accept(stop, wake(listener_));
  EventDecoder decoder;
  while (!stop.stop_requested()) {
    const auto client =
        std::make_shared<Descriptor>(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!*client) {
      if (!stop.stop_requested()) std::this_thread::sleep_for(50ms);  // Out of descriptors, for now.
      continue;
    }
    const std::stop_callback end_receive(stop, wake(*client));
    ::setsockopt(client->get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const bool may_steer = is_owner(peer_of(*client));
    const std::string request = receive_message(*client);
    if (request.empty() || stop.stop_requested()) continue;
    const Answer answer = [client](const Result<>& result) { send_message(*client, encode_answer(result)); };
    auto steering = may_steer ? decoder.decode_steering(request) : refuse_stranger();
    steering ? inbox_->steer(std::move(*steering), answer) : answer(std::unexpected(steering.error()));
  }
}

Result<bool> steer_live_run(const RunFolder& folder, const Steering& steering) {
  constexpr timeval patience{.tv_sec = 30};
  const std::string request = encode_steering(steering);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(patience.tv_sec);
  while (RunLock::is_held(folder)) {
    if (const Descriptor engine = socket_at(folder.control_socket(), ::connect)) {
      for (const int way : {SO_SNDTIMEO, SO_RCVTIMEO})
        ::setsockopt(engine.get(), SOL_SOCKET, way, &patience, sizeof patience);
      send_message(engine, request);
      if (const std::string answer = receive_message(engine); !answer.empty()) {
        TGRUN_TRY(decode_answer(answer));
        return true;
      }
    } else if (errno == EACCES) {
      return refuse_stranger();
    }
    if (std::chrono::steady_clock::now() + 1s > deadline)
      return cannot_go_on(
          fmt::format("the engine of run {} has not answered in {} seconds. If it is suspended, it may still "
                      "do this when it goes on.",
                      folder.id(), patience.tv_sec));
    std::this_thread::sleep_for(20ms);
  }
  return false;
}

std::optional<pid_t> engine_of(const RunFolder& folder) {
  const pid_t pid = peer_of(socket_at(folder.control_socket(), ::connect)).pid;
  return pid > 0 ? std::optional(pid) : std::nullopt;
}

}  // namespace tgrun
