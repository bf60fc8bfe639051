#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"

namespace tgrun {

// git names an object by its SHA-1 or its SHA-256. Its commands print that in hex, and its files hold the
// bytes.

[[nodiscard]] bool is_object_id(std::string_view text);
[[nodiscard]] std::string id_in_hex(std::string_view bytes);
[[nodiscard]] std::string id_in_bytes(std::string_view hex);

/// The bytes of the hash of all the pieces, in a repository whose ids have `id_bytes`.
[[nodiscard]] Result<std::string> hash_like_git(const std::vector<std::string_view>& pieces,
                                                std::size_t id_bytes);

}  // namespace tgrun
