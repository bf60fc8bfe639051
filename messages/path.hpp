#pragma once

#include <filesystem>

namespace tgrun {

using Path = std::filesystem::path;

}  // namespace tgrun
