#include "runtime/machine/process/keeper_protocol.hpp"

#include <tuple>

namespace tgrun::keeper {
namespace {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

auto parts(auto& value) {
  if constexpr (requires { value.argv; }) {
    return std::tie(value.argv, value.environment, value.directory, value.input_file, value.output_file,
                    value.error_file, value.lock_file, value.timeout, value.spools_output, value.secrets,
                    value.cleanup_command);
  } else {
    return std::tie(value.end, value.exit, value.cause, value.output_bytes, value.error_bytes);
  }
}

void put(std::string& out, const Plain auto& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put(std::string& out, const std::string& text) {
  put(out, text.size());
  out += text;
}

void put(std::string& out, const std::vector<std::string>& texts) {
  put(out, texts.size());
  for (const std::string& text : texts) put(out, text);
}

std::string_view take(std::string_view& in, std::size_t count) {
  const auto taken = in.substr(0, count);
  in.remove_prefix(taken.size());
  return taken;
}

void get(std::string_view& in, Plain auto& value) {
  take(in, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
}

void get(std::string_view& in, std::string& text) {
  std::size_t size = 0;
  get(in, size);
  text = take(in, size);
}

void get(std::string_view& in, std::vector<std::string>& texts) {
  std::size_t size = 0;
  get(in, size);
  texts.resize(size);
  for (std::string& text : texts) get(in, text);
}

}  // namespace

template <class Message>
std::string pack(const Message& message) {
  constexpr std::size_t usual_bytes = 4096;
  std::string payload;
  payload.reserve(usual_bytes);
  std::apply([&](const auto&... part) { (put(payload, part), ...); }, parts(message));
  return payload;
}
template std::string pack(const ProcessSpec&);
template std::string pack(const ProcessResult&);

template <class Message>
Message unpack(std::string_view bytes, Message spent) {
  std::apply([&](auto&... part) { (get(bytes, part), ...); }, parts(spent));
  return spent;
}
template ProcessSpec unpack(std::string_view, ProcessSpec);
template ProcessResult unpack(std::string_view, ProcessResult);

bool send(const Descriptor& socket, Order order) {
  return socket.send_all(std::string(1, std::to_underlying(order)));
}

bool send(const Descriptor& socket, const ProcessSpec& spec) {
  std::string bytes(1, std::to_underlying(Order::run));
  put(bytes, pack(spec));
  return socket.send_all(bytes);
}

bool send(const Descriptor& socket, const ProcessResult& result) {
  std::string bytes;
  put(bytes, pack(result));
  return socket.send_all(bytes);
}

std::optional<Order> receive_order(const Descriptor& socket) {
  char order = 0;
  return socket.read_exactly({&order, 1}) ? std::optional(Order{order}) : std::nullopt;
}

std::optional<std::string> receive_frame(const Descriptor& socket) {
  std::size_t size = 0;
  if (!socket.read_exactly({reinterpret_cast<char*>(&size), sizeof size})) return std::nullopt;
  std::string payload(size, '\0');
  return socket.read_exactly(payload) ? std::optional(std::move(payload)) : std::nullopt;
}

}  // namespace tgrun::keeper
