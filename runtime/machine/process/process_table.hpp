#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

namespace tgrun {

/// The processes below `ancestor`, as /proc has them now. Parents come before their children.
[[nodiscard]] std::vector<pid_t> descendants_of(pid_t ancestor);

/// A process of this name asks its children to stop in a way of its own, so a keeper's SIGTERM spares them.
/// Its SIGKILL does not.
inline constexpr const char* acp_client_name = "tg-acp";

/// As `ps` shows it; empty if the process is gone.
[[nodiscard]] std::string name_of_process(pid_t pid);

/// The living processes of a session, and those below them.
[[nodiscard]] std::vector<pid_t> remains_of_session(pid_t session);

}  // namespace tgrun
