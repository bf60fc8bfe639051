#pragma once

#include <string>

namespace tgrun {

/// A JSON Schema (draft 7) of a bare plan. Its keys are the loader's own. It knows the shape of each value,
/// but not what only the whole plan can tell, such as a cycle.
[[nodiscard]] std::string plan_schema();

}  // namespace tgrun
