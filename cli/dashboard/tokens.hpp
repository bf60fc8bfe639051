#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {

enum class Access : std::uint8_t { read, act };

/// 128 random bits in hexadecimal.
[[nodiscard]] std::string random_token();

/// Which tokens a dashboard takes: a new one, and those of the last few that served on its port, so that an
/// open page outlives a restart.
///
/// A step may be able to read the store, so that holds only their SHA-256, in a file for each port. Those
/// that only read are filed apart, or an address that was handed out as harmless would later act.
class Tokens {
 public:
  Tokens(const Store& store, Access access);

  /// The ports of earlier dashboards, the latest first.
  [[nodiscard]] std::vector<int> earlier_ports() const;

  /// Call it once the port is held.
  void take_over(int port);

  [[nodiscard]] const std::string& newest() const { return newest_; }
  [[nodiscard]] bool admit(std::string_view token) const;

 private:
  Path folder_;
  std::string newest_ = random_token();
  std::vector<std::string> digests_;
};

}  // namespace tgrun::cli
