#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

#include "messages/ids.hpp"
#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"

namespace tgrun::agent {

struct ChildEnd {
  std::string output;  ///< Both streams.
  int status = 0;
  std::string was_ended;  ///< Why, if it did not end by itself.
};

/// Runs a program with no input. What it leaves in the background lives on, until the agent's keeper ends it.
[[nodiscard]] Result<ChildEnd> run_child(const std::vector<std::string>& argv, const Path& directory,
                                         Duration timeout);

/// A shell script in a process group of its own, with pipes to its standard input and from its output.
struct PipedChild {
  pid_t pid = 0;
  Descriptor input;
  Descriptor output;

  [[nodiscard]] static Result<PipedChild> start(const std::string& script);
};

}  // namespace tgrun::agent
