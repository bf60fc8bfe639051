#pragma once

#include <optional>
#include <string>

#include "runtime/base/io/file.hpp"

namespace tgrun {

/// The /etc/passwd by which a sandboxed step finds its user with that home folder, since Java and ssh do not
/// go by HOME, and a directory service is out of its reach. Nothing if the machine's own will do.
[[nodiscard]] std::optional<std::string> passwd_with_home(const Path& home);

}  // namespace tgrun
