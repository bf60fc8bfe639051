#pragma once

#include "actors/engine/engine.hpp"

namespace tgrun::cli {

/// The engine's own diagnostics: by default its warnings on standard error, or from `info` up into a file.
[[nodiscard]] Result<std::shared_ptr<spdlog::logger>> make_engine_log(const std::string& level,
                                                                      const std::string& file);

/// An engine on the user's store, with that log. `config` need not exist.
[[nodiscard]] Result<std::unique_ptr<Engine>> open_engine(const Path& config = {});

}  // namespace tgrun::cli
