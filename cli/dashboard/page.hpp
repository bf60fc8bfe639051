#pragma once

#include <string>
#include <string_view>

#include "messages/error.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun::cli {

// The build makes these of page/src.
extern const std::string_view page_script;
extern const std::string_view page_style;

/// 128 random bits in hexadecimal.
[[nodiscard]] std::string random_token();

/// The page that asks its server for data, and opens with this run, or with all if it is empty.
[[nodiscard]] std::string served_page(const RunId& first);

/// The page with the whole run in it, which can load nothing.
[[nodiscard]] Result<std::string> exported_page(const RunFolder& folder);

}  // namespace tgrun::cli
