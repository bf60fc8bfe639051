#pragma once

#include <optional>
#include <string>

#include "messages/events.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// HEAD with the user's uncommitted, unignored files, less credentials and packages; or the commit that
/// `ref` names, if it is given.
[[nodiscard]] Result<BaseSet> take_base(const Repository& repository, const std::string& ref);

/// The base that a rebase onto `ref` gives; by default onto the branch that `old` came from. Of the files
/// that were uncommitted in `old`, it has those that still are. Nothing if that is the base as it is.
[[nodiscard]] Result<std::optional<BaseSet>> take_next_base(const Repository& repository, const BaseSet& old,
                                                            const std::string& ref);

}  // namespace tgrun
