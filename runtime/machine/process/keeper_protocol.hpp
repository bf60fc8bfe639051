#pragma once

#include <optional>
#include <string>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/machine/process/process.hpp"

// How the engine talks to a keeper, over a stream socket.
//
// A killed engine cannot clean up, a process group misses whatever calls setsid, and a PID namespace for each
// command costs four times its launch. So a small helper spawns each step and is its subreaper: every orphan
// falls to it, and it kills them all when the step ends or the socket closes. It runs one step at a time,
// which tells it whose an orphan is, and is then used again.
//
// The engine sends one Order byte at a time; `run` is followed by a frame with the ProcessSpec. The keeper
// answers each `run` with a frame with the ProcessResult. A frame is a 64-bit length and that many bytes.
// Both ends come from one build, so numbers travel as they lie in memory.
//
// On a cluster's node a keeper is started as `tgrun-keeper job FILE`, for the one packed spec in that file.
// It prints `started NODE JOB` on a line, and in the end `ended SIZE` on a line and the packed result. It
// kills its step if the file goes away, so that a node which the cluster has given up for lost works no
// further.

namespace tgrun::keeper {

inline constexpr int socket_fd = 3;
inline constexpr const char* process_name = "tg-keeper";

enum class Order : char { run = 'R', terminate = 'T', kill = 'K' };

/// These return false or nothing when the other end is gone. None raises SIGPIPE.
bool send(const Descriptor& socket, Order order);
bool send(const Descriptor& socket, const ProcessSpec& spec);
bool send(const Descriptor& socket, const ProcessResult& result);
[[nodiscard]] std::optional<Order> receive_order(const Descriptor& socket);
[[nodiscard]] std::optional<std::string> receive_frame(const Descriptor& socket);

/// A frame's bytes for a ProcessSpec or a ProcessResult, and back. The memory of `spent` is used again.
template <class Message>
[[nodiscard]] std::string pack(const Message& message);
template <class Message>
[[nodiscard]] Message unpack(std::string_view bytes, Message spent = {});

}  // namespace tgrun::keeper
