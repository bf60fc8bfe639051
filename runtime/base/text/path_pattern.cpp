#include "runtime/base/text/path_pattern.hpp"

#include <fnmatch.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

bool matches_from_start(std::string_view pattern, std::string_view path) {
  while (!pattern.empty()) {
    const std::string part(take_until(pattern, '/'));
    for (; part == "**" && !path.empty(); take_until(path, '/')) {
      if (matches_from_start(pattern, path)) return true;
    }
    if (path.empty()) return false;
    // A name such as `[id].tsx` is also taken as it stands.
    const std::string name(take_until(path, '/'));
    if (name != part && ::fnmatch(part.c_str(), name.c_str(), 0) != 0) return false;
  }
  return true;
}

}  // namespace

bool matches_path(std::string_view pattern, std::string_view path) {
  return matches_from_start(pattern.contains('/') ? std::string(pattern) : "**/" + std::string(pattern),
                            path);
}

bool matches_any(std::span<const std::string> patterns, std::string_view path) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return matches_path(pattern, path); });
}

std::string ignore_line(std::string_view path) {
  std::string line = "/";
  for (const char c : path) {
    if (!is_alnum(c) && c != '/' && c != '\n') line += '\\';
    line += c == '\n' ? '?' : c;
  }
  return line + '\n';
}

}  // namespace tgrun
