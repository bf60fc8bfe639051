#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "messages/error.hpp"
#include "runtime/assist/forge/user_programs.hpp"
#include "runtime/base/json/json_reader.hpp"

namespace tgrun {

/// `gh api` and `glab api`, which take the same options. The APIs change less from release to release than
/// the programs' other commands do. A value lasts until the next call.
class ForgeApi {
 public:
  ForgeApi(std::string program, std::string host, const UserPrograms& programs)
      : program_(std::move(program)), host_(std::move(host)), programs_(&programs) {}

  [[nodiscard]] const std::string& host() const { return host_; }

  /// Any command of the program, and what it prints.
  [[nodiscard]] Result<std::string> command(std::vector<std::string> words, std::string_view input = {});
  [[nodiscard]] Result<std::string> get_text(const std::string& path);
  [[nodiscard]] Result<JsonValue> get(const std::string& path);
  [[nodiscard]] Result<JsonValue> send(const std::string& method, const std::string& path,
                                       std::string_view json);
  /// Gives `take` the items of a list, page after page. With a `key`, each page has them under that.
  [[nodiscard]] Result<> each(const std::string& path, const std::function<void(JsonValue)>& take,
                              std::string_view key = {});

  /// Whether the last call failed with this HTTP status.
  [[nodiscard]] bool failed_with(int status) const;

 private:
  [[nodiscard]] Result<JsonValue> parse(const std::string& path, std::string_view answer);

  std::string program_;
  std::string host_;
  const UserPrograms* programs_;
  std::string complaint_;
  JsonParser parser_;
};

/// For one part of a path, or a value in a query.
[[nodiscard]] std::string percent_encoded(std::string_view text);

[[nodiscard]] inline std::string json_string(JsonValue json) {
  return std::string(json_text(json));
}

}  // namespace tgrun
