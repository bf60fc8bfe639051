#pragma once

#include <string>

#include "runtime/assist/agent/agent.hpp"

namespace tgrun::cli {

/// What `tgrun agent` prints: JSON lines, as the engine reads them; or its activity as notes, and then its
/// report.
class AgentLines {
 public:
  AgentLines(bool json, std::string key) : json_(json), key_(std::move(key)) {}

  /// It refers to this object.
  [[nodiscard]] agent::Listener listener() const;

  /// Gives the exit status.
  [[nodiscard]] int print_end(const agent::End& end) const;

 private:
  [[nodiscard]] std::string cleaned(std::string_view text) const;
  [[nodiscard]] int print_report(const agent::Report& report) const;
  void print_line(std::string_view type, std::string_view text,
                  const std::function<void(JsonWriter&)>& write_more = {}) const;

  bool json_;
  std::string key_;
};

}  // namespace tgrun::cli
