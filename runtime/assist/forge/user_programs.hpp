#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "messages/error.hpp"
#include "messages/path.hpp"
#include "runtime/machine/process/launcher.hpp"

namespace tgrun {

/// Runs `gh`, `glab` and `git` as the user would in their checkout, with their settings, hooks and logins.
/// None can ask a question, and each ends with the engine.
class UserPrograms {
 public:
  struct Ran {
    int status = 0;
    std::string output;
    std::string errors;

    [[nodiscard]] bool is_missing() const { return status == 127; }
    /// The end of `errors`, without the logins of web addresses.
    [[nodiscard]] std::string complaint() const;
  };

  /// `scratch` is a folder that nobody else uses.
  UserPrograms(Launcher& launcher, Path checkout, Path scratch)
      : launcher_(&launcher), checkout_(std::move(checkout)), scratch_(std::move(scratch)) {}

  /// An error only if it came to no end.
  [[nodiscard]] Result<Ran> run(const std::vector<std::string>& words, std::string_view input = {}) const;

 private:
  Launcher* launcher_;
  Path checkout_;
  Path scratch_;
};

}  // namespace tgrun
