#pragma once

#include <functional>
#include <map>
#include <ranges>
#include <string_view>

#include "runtime/base/io/file.hpp"

namespace tgrun {

/// Of /run and /var only what programs need, since daemons keep their sockets and their data there.
inline constexpr std::string_view system_paths =
    "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /etc/resolv.conf /nix/store "
    "/nix/var/nix/profiles /gnu/store /run/current-system /run/opengl-driver /run/host/usr "
    "/var/cache/fontconfig "
    "/var/lib/alternatives /var/lib/ca-certificates /var/lib/dpkg /var/lib/rpm /var/lib/gems /var/lib/ghc "
    "/var/lib/texmf /var/lib/dictionaries-common /var/lib/aspell /var/lib/xml-core /var/lib/sgml-base";

/// What a sandbox has at a path, and below it as far as no other mount says otherwise.
struct Mount {
  enum class Kind : std::uint8_t { read, write, device, blank_file, empty, hidden, link, dev, proc };
  Kind kind;
  Path source;  ///< For an `empty` one, the folder that keeps what is written there, if any does.
  bool is_offered = false;
  bool is_precaution = false;  ///< A `hidden` one that is needed only where a folder above it is shown.

  // What a mount gives as a matter of course, and Landlock has to be told.
  bool is_original_harmless = false;  ///< The file that this replaces holds no secret.
  bool is_pinned = false;             ///< No link may take its place.
  bool hides_names = false;           ///< Even the names in it are secret.

  /// For a cache: the folder that holds its source beside other caches. Steps can put links anywhere in
  /// there, so it is given to them as a whole, and a cache is a link into it.
  Path store;

  [[nodiscard]] bool is_cache() const { return !store.empty(); }
  /// Where bubblewrap shows the store. It is the same for all sets of caches, since a tool may remember it.
  [[nodiscard]] Path place_of_store() const { return store.parent_path() / "caches"; }
  [[nodiscard]] Path place_of_cache() const { return place_of_store() / source.lexically_relative(store); }
  [[nodiscard]] bool is_bound() const { return kind == Kind::read || kind == Kind::write; }
};

/// By real paths. In this order, a folder comes before what it holds.
using Mounts = std::map<Path, Mount>;

/// The one that decides what is at this path.
[[nodiscard]] Mounts::const_iterator mount_over(const Mounts& mounts, Path real);
[[nodiscard]] std::ranges::subrange<Mounts::const_iterator> mounts_below(const Mounts& mounts,
                                                                         const Path& real);
/// Whether the machine's own file or folder is at this path.
[[nodiscard]] bool shows_real(const Mounts& mounts, const Path& real);
/// Whether it puts another file or folder in the place of the machine's.
[[nodiscard]] bool is_replacement(const Mounts::value_type& mount);

/// Whether it is the copy of a file of settings, which a step may as well have for its own.
[[nodiscard]] bool is_copy_of_settings(const Mounts::value_type& mount);

/// Whether it is a precaution with nothing to cover, and nothing in it.
[[nodiscard]] bool is_needless(const Mounts& mounts, const Mounts::value_type& mount);

/// Whether the folder above the path is the sandbox's own.
[[nodiscard]] bool has_room_for_link(const Mounts& mounts, const Path& real);

/// One mount of their store in the place of the caches'. What was shown inside a cache moves along.
[[nodiscard]] Mounts with_caches_as_links(const Mounts& mounts);

/// The real path, which need not exist. `on_link` hears of each link on the way.
Path walk_to(const Path& path, const std::function<void(const Path& link, const Path& target)>& on_link);
[[nodiscard]] Path resolved(const Path& path);

}  // namespace tgrun
