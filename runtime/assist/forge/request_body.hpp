#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tgrun {

/// A pull request's description. tgrun's part lies between two marks, and what people write around it stays.
class RequestBody {
 public:
  explicit RequestBody(std::string_view text);

  /// How many bytes that part may have.
  [[nodiscard]] std::size_t room() const;
  [[nodiscard]] std::string with(std::string_view part) const;

 private:
  std::string before_;
  std::string after_;
};

}  // namespace tgrun
