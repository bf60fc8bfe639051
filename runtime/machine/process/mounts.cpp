#include "runtime/machine/process/mounts.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include <fmt/format.h>
#include <unistd.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

Mounts::const_iterator mount_over(const Mounts& mounts, Path real) {
  for (;; real = real.parent_path()) {
    const auto found = mounts.find(real);
    if (found != mounts.end() || !real.has_relative_path()) return found;
  }
}

std::ranges::subrange<Mounts::const_iterator> mounts_below(const Mounts& mounts, const Path& real) {
  const auto first = mounts.upper_bound(real);
  return {first,
          std::find_if(first, mounts.end(), [&](const auto& one) { return !is_within(one.first, real); })};
}

bool shows_real(const Mounts& mounts, const Path& real) {
  const auto over = mount_over(mounts, real);
  return over != mounts.end() && over->second.is_bound() && !is_replacement(*over);
}

bool is_replacement(const Mounts::value_type& mount) {
  return mount.second.is_bound() && mount.second.source != mount.first;
}

bool is_copy_of_settings(const Mounts::value_type& mount) {
  return mount.second.kind == Mount::Kind::read && mount.second.is_offered && is_replacement(mount);
}

bool is_needless(const Mounts& mounts, const Mounts::value_type& mount) {
  const auto& [path, how] = mount;
  if (!how.is_precaution || !mounts_below(mounts, path).empty()) return false;
  const auto over = mount_over(mounts, path.parent_path());
  return over == mounts.end() || !over->second.is_bound();
}

bool has_room_for_link(const Mounts& mounts, const Path& real) {
  const auto over = mount_over(mounts, real.parent_path());
  return over == mounts.end() || over->second.kind == Mount::Kind::empty ||
         over->second.kind == Mount::Kind::hidden;
}

Mounts with_caches_as_links(const Mounts& mounts) {
  Mounts linked = mounts;
  for (const auto& [path, how] : mounts) {
    if (!how.is_cache()) continue;
    const Path target = how.place_of_cache();
    linked[how.place_of_store()] = {Mount::Kind::write, how.store};
    linked[path] = {Mount::Kind::link, target};
    for (const auto& [inner, shown] : mounts_below(mounts, path)) {
      linked.erase(inner);
      linked[target / inner.lexically_relative(path)] = shown;
    }
  }
  return linked;
}

Path walk_to(const Path& path, const std::function<void(const Path& link, const Path& target)>& on_link) {
  constexpr int max_links = 40;
  std::string real;
  std::string ahead = path;
  int links = 0;
  for (std::string_view rest = ahead; !rest.empty();) {
    const std::string_view part = take_until(rest, '/');
    if (part == ".." && !real.empty()) real.resize(real.rfind('/'));
    if (part.empty() || part == "." || part == "..") continue;
    real.append("/").append(part);
    std::array<char, PATH_MAX> buffer;
    const auto size = ::readlink(real.c_str(), buffer.data(), buffer.size());
    if (size <= 0 || ++links > max_links) continue;
    const std::string target(buffer.data(), static_cast<std::size_t>(size));
    on_link(real, target);
    real.resize(target.starts_with('/') ? 0 : real.rfind('/'));
    ahead = fmt::format("{}/{}", target, rest);
    rest = ahead;
  }
  return real.empty() ? "/" : real;
}

Path resolved(const Path& path) {
  return walk_to(path, [](const Path& /*link*/, const Path& /*target*/) {});
}

}  // namespace tgrun
