#pragma once

#include <string>

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// Under `merge=union`, a line that two tasks have both written, such as a heading, lands with the first of
/// them. So the second one's landing lacks it, and it would go when the first is left out. Likewise a line
/// that both have removed would come back.
///
/// `merged` is the tree of a landing that was put on top of `ours`, and `work` is the commit that its task
/// had made. This gives the tree with such lines as the task had them, or as it is if that commit is gone.
[[nodiscard]] std::string with_shared_lines(const Repository& repository, const std::string& work,
                                            const std::string& ours, const std::string& merged);

}  // namespace tgrun
