#pragma once

#include <optional>

#include "messages/plan.hpp"
#include "runtime/machine/loader/fields.hpp"

namespace tgrun {

[[nodiscard]] std::optional<Resources> read_resources(const Field& field);

}  // namespace tgrun
