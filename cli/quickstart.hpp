#pragma once

#include <map>
#include <string_view>

#include "messages/error.hpp"
#include "messages/path.hpp"

namespace tgrun::cli {

/// The text of each file of examples/quickstart, by its name. The build writes the definition.
[[nodiscard]] std::map<std::string_view, std::string_view> quickstart_files();

/// Commits the example to a new repository in the temporary folder, and gives its plan.
[[nodiscard]] Result<Path> make_quickstart();

/// Whether this is the example's plan, and would work on whatever repository happens to lie around it.
[[nodiscard]] bool is_quickstart_without_repository(const Path& plan);

}  // namespace tgrun::cli
