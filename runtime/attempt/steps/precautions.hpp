#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

namespace tgrun {

/// What protects the user from a run's steps. Tasks that are added may call for more, never for less.
class Precautions {
 public:
  Precautions(bool has_sandbox, std::vector<std::string> redacted)
      : has_sandbox_(has_sandbox), redacted_(std::move(redacted)) {}

  void add(bool has_sandbox, const std::vector<std::string>& redacted) {
    const std::scoped_lock lock(mutex_);
    has_sandbox_ |= has_sandbox;
    for (const std::string& secret : redacted) {
      if (std::ranges::count(redacted_, secret) == 0) redacted_.push_back(secret);
    }
  }

  [[nodiscard]] bool has_sandbox() const {
    const std::scoped_lock lock(mutex_);
    return has_sandbox_;
  }

  /// What no log may hold.
  [[nodiscard]] std::vector<std::string> redacted() const {
    const std::scoped_lock lock(mutex_);
    return redacted_;
  }

 private:
  mutable std::mutex mutex_;
  bool has_sandbox_;
  std::vector<std::string> redacted_;
};

}  // namespace tgrun
