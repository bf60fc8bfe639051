#pragma once

#include <string>
#include <vector>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

/// What the keeper tells the engine of the files that services have made in an executor's tree. The step can
/// write it too, so a path may lead anywhere.
struct ServiceFileList {
  /// What its file has until the command starts, while all that is new in the tree is the services'.
  static constexpr std::string_view before_command = "The services are starting.";
  static constexpr std::size_t max_bytes = std::size_t{16} << 20;

  std::vector<std::string> made;      ///< Files and folders. No commit takes them.
  std::vector<std::string> in_doubt;  ///< Those files of them that the command may have written to.

  /// Paths that each end in a NUL, with an empty one between the two lists.
  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto* paths : {&made, &in_doubt}) {
      for (const std::string& path : *paths) text += path + '\0';
      text += '\0';
    }
    return text;
  }

  [[nodiscard]] static ServiceFileList parse(std::string_view text) {
    ServiceFileList list;
    for (auto* paths : {&list.made, &list.in_doubt}) {
      while (text.contains('\0') && !consume(text, {"\0", 1})) paths->emplace_back(take_until(text, '\0'));
    }
    return list;
  }
};

}  // namespace tgrun
