#include "runtime/machine/process/keeper_protocol.hpp"

#include <cerrno>
#include <cstring>
#include <tuple>

#include <sys/socket.h>
#include <unistd.h>

namespace tgrun::keeper {
namespace {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

auto parts(auto& value) {
  if constexpr (requires { value.argv; }) {
    return std::tie(value.argv, value.environment, value.directory, value.input_file, value.output_file,
                    value.error_file, value.lock_file, value.timeout, value.spools_output, value.secrets,
                    value.last_will);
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

bool send_bytes(const Descriptor& socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = TEMP_FAILURE_RETRY(::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

std::string packed(const auto& value) {
  constexpr std::size_t usual_bytes = 4096;
  std::string payload;
  payload.reserve(usual_bytes);
  std::apply([&](const auto&... part) { (put(payload, part), ...); }, parts(value));
  return payload;
}

template <class T>
T unpacked(std::string_view in, T value = {}) {
  std::apply([&](auto&... part) { (get(in, part), ...); }, parts(value));
  return value;
}

bool send_frame(const Descriptor& socket, std::string prefix, const auto& value) {
  put(prefix, packed(value));
  return send_bytes(socket, prefix);
}

template <class T>
std::optional<T> receive_frame(const Descriptor& socket, T spent = {}) {
  std::size_t size = 0;
  if (!socket.read_exactly({reinterpret_cast<char*>(&size), sizeof size})) return std::nullopt;
  std::string payload(size, '\0');
  if (!socket.read_exactly(payload)) return std::nullopt;
  return unpacked(payload, std::move(spent));
}

}  // namespace

bool send(const Descriptor& socket, Order order) {
  return send_bytes(socket, std::string(1, std::to_underlying(order)));
}

bool send(const Descriptor& socket, const ProcessSpec& spec) {
  return send_frame(socket, std::string(1, std::to_underlying(Order::run)), spec);
}

bool send(const Descriptor& socket, const ProcessResult& result) {
  return send_frame(socket, {}, result);
}

std::string pack(const ProcessSpec& spec) {
  return packed(spec);
}
std::string pack(const ProcessResult& result) {
  return packed(result);
}
ProcessSpec unpack_spec(std::string_view bytes) {
  return unpacked<ProcessSpec>(bytes);
}
ProcessResult unpack_result(std::string_view bytes) {
  return unpacked<ProcessResult>(bytes);
}

std::optional<Order> receive_order(const Descriptor& socket) {
  char order = 0;
  return socket.read_exactly({&order, 1}) ? std::optional(Order{order}) : std::nullopt;
}

std::optional<ProcessSpec> receive_spec(const Descriptor& socket, ProcessSpec spent) {
  return receive_frame(socket, std::move(spent));
}

std::optional<ProcessResult> receive_result(const Descriptor& socket) {
  return receive_frame<ProcessResult>(socket);
}

}  // namespace tgrun::keeper
