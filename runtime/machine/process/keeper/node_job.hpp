#pragma once

#include <string>

#include "runtime/base/io/descriptor.hpp"

namespace tgrun::keeper {

/// Runs the step in `file` as the cluster's job that this process is, and gives the keeper's exit status.
[[nodiscard]] int run_node_job(const std::string& file, const Descriptor& signals);

}  // namespace tgrun::keeper
