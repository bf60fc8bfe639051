#pragma once

#include <variant>

#include "messages/error.hpp"
#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"

namespace tgrun::cli {

/// The engine's half of a program that has forked. Until it detaches it shares the caller's terminal, so its
/// errors and a Ctrl-C work as they do in the foreground.
class Detachment {
 public:
  /// Forks, so no other thread may exist yet. The caller's half waits for the engine's to detach or to exit,
  /// and is given the status to exit with.
  [[nodiscard]] static Result<std::variant<Detachment, int>> fork();

  /// Leaves the caller's session, and prints to `output` from here on.
  void detach(const Path& output);

 private:
  explicit Detachment(Descriptor caller) : caller_(std::move(caller)) {}

  Descriptor caller_;
};

}  // namespace tgrun::cli
