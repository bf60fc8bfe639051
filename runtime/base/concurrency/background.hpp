#pragma once

#include <functional>

namespace tgrun {

/// Where work that blocks is done, so that no actor waits for a disk or for git.
class Background {
 public:
  virtual ~Background() = default;

  /// Jobs start in the order given, and must not throw.
  virtual void post(std::function<void()> job) = 0;
};

}  // namespace tgrun
