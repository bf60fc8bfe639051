#pragma once

#include <string>
#include <string_view>

#include "cli/dashboard/tokens.hpp"
#include "messages/error.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun::cli {

// The build makes these of page/src.
extern const std::string_view page_script;
extern const std::string_view page_style;

/// The page that asks its server for data, and opens with this run, or with all if it is empty.
[[nodiscard]] std::string served_page(const RunId& first, Access access);

/// The page with the whole run in it, which can load nothing.
[[nodiscard]] Result<std::string> exported_page(const RunFolder& folder);

}  // namespace tgrun::cli
