#pragma once

namespace tgrun::cli {

/// Whether the connection from this port of 127.0.0.1 to ours may be a person's: it is open, and held neither
/// by another user nor by a step of any run.
///
/// A token alone does not tell. `ps` shows it if a browser was started with the address, and an open page
/// hands it to whoever takes the port of a dashboard that has stopped.
[[nodiscard]] bool may_be_the_owner(int callers_port, int own_port);

}  // namespace tgrun::cli
