#pragma once

#include <vector>

#include <sys/types.h>

namespace tgrun {

/// The processes below `ancestor`, as /proc has them now. Parents come before their children.
[[nodiscard]] std::vector<pid_t> descendants_of(pid_t ancestor);

/// The living processes of a session, and those below them.
[[nodiscard]] std::vector<pid_t> remains_of_session(pid_t session);

}  // namespace tgrun
