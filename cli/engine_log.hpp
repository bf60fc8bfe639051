#pragma once

#include <memory>
#include <string>

#include "messages/error.hpp"

namespace spdlog {
class logger;
}

namespace tgrun::cli {

/// The engine's own diagnostics: by default its warnings on standard error, or from `info` up into a file.
[[nodiscard]] Result<std::shared_ptr<spdlog::logger>> make_engine_log(const std::string& level,
                                                                      const std::string& file);

}  // namespace tgrun::cli
