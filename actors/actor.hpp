#pragma once

#include <exception>
#include <future>
#include <utility>

#include <caf/all.hpp>

#include "messages/ids.hpp"

// The one place for the spellings that CAF 1.x changes: reacts_to, send, and the set_*_handler calls.

namespace tgrun {
/// Found by argument-dependent lookup, and so only for this project's types.
template <class T>
void is_ours(const T&);
}  // namespace tgrun

/// No message leaves the process, so none needs a way to be serialized.
template <class T>
  requires requires(const T& message) { is_ours(message); }
struct caf::allowed_unsafe_message_type<T> : std::true_type {};

namespace tgrun {

/// A handle to an actor that takes these messages. No message has a reply: an answer is a message too.
template <class... Messages>
using Takes = caf::typed_actor<caf::reacts_to<Messages>...>;

/// Sends from any thread.
template <class Handle, class Message>
void tell(const Handle& receiver, Message message) {
  caf::anon_send(receiver, std::move(message));
}

/// For a host's call that makes an actor system or spawns in one. CAF ties the system to the thread that did
/// so, and another thread that destroys it would wait for the end of that one.
auto on_a_passing_thread(std::invocable auto call) {
  return std::async(std::launch::async, std::move(call)).get();
}

/// The base of every actor. CAF's own defaults kill the sender of a stray message and print exceptions.
/// An actor's destructor waits for its last handle, so each lets go of what it holds in `on_exit`.
template <class Handle>
class Actor : public Handle::base {
 public:
  explicit Actor(caf::actor_config& config) : Handle::base(config) {
    this->set_default_handler(caf::drop);
    this->set_error_handler([](caf::error& /*error*/) {});
    this->set_exception_handler(
        [](std::exception_ptr& /*exception*/) { return caf::error(caf::sec::runtime_error); });
  }

 protected:
  [[nodiscard]] Handle self() { return caf::actor_cast<Handle>(this); }

  /// The message is kept even if the actor dies, so an actor has at most one of a kind under way.
  template <class Message>
  void remind(Duration delay, Message message) {
    this->delayed_anon_send(self(), delay, std::move(message));
  }

  /// For the deaths of the actors that this one monitors.
  void on_down(std::function<void(caf::actor_id source, const caf::error& reason)> handle) {
    this->set_down_handler(
        [handle = std::move(handle)](caf::down_msg& down) { handle(down.source.id(), down.reason); });
  }

  /// For an exit that is sent to this actor, or comes by a link. It then lives until it quits, unless the
  /// reason is `kill`.
  void on_exit_signal(std::function<void(caf::actor_id source, const caf::error& reason)> handle) {
    this->set_exit_handler(
        [handle = std::move(handle)](caf::exit_msg& exit) { handle(exit.source.id(), exit.reason); });
  }

  /// Not in this actor's name: CAF drops the link to whoever sends an exit, and the other's death would go
  /// unheard.
  static void dismiss(const auto& other) {
    if (other) caf::anon_send_exit(other, caf::exit_reason::user_shutdown);
  }
};

}  // namespace tgrun
