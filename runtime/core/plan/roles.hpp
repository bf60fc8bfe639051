#pragma once

#include <vector>

#include "messages/worker_spec.hpp"
#include "runtime/core/plan/fields.hpp"

namespace tgrun {

inline constexpr const char* default_role = "coder";

[[nodiscard]] std::vector<AgentRole> built_in_roles();

/// An entry of `roles`. What it leaves out is as in `known`, the role that it replaces, if there is one.
[[nodiscard]] AgentRole read_role(const Field& entry, const AgentRole* known);

}  // namespace tgrun
