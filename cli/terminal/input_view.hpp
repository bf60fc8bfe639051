#pragma once

#include <string>

#include "messages/plan.hpp"

namespace tgrun::cli {

/// The run's inputs on one line, as in "lang=de, dir=src". Empty if it has none.
[[nodiscard]] std::string describe_inputs(const Plan& plan);

}  // namespace tgrun::cli
