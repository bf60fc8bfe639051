#include "runtime/machine/process/landlock_layout.hpp"

#include <set>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/sandbox_way.hpp"

namespace tgrun {
namespace {

using Access = Grant::Access;

/// Whether a step has to be kept from what the machine has at that path.
bool covers_original(const Mounts::value_type& mount) {
  const Mount& how = mount.second;
  if (how.is_bound()) return is_replacement(mount) && !how.is_original_harmless;
  return how.kind != Mount::Kind::link && how.kind != Mount::Kind::device;
}

class LandlockLayout {
 public:
  LandlockLayout(const Mounts& mounts, const OwnFolders& folders) : mounts_(&mounts), folders_(&folders) {}

  Result<std::vector<Grant>> lay_out(Environment& environment) && {
    for (const auto& mount : *mounts_) TGRUN_TRY(grant(mount));
    for (const auto& [name, access] : {std::pair("home", Access::write), std::pair("other", Access::write),
                                       std::pair("shown", Access::read)}) {
      TGRUN_TRY(make_private_folder(folders_->stand_ins / name));
      grants_.push_back({access, resolved(folders_->stand_ins / name)});
    }
    TGRUN_TRY(make_private_folder(folders_->stand_ins / "shm"));
    grants_.push_back({Access::write, folders_->temporary});
    TGRUN_TRY(redirect(environment));
    return std::move(grants_);
  }

 private:
  Result<> grant(const Mounts::value_type& mount) {
    const auto& [path, how] = mount;
    if (how.kind == Mount::Kind::proc) grants_.push_back({Access::read, path});
    if (how.kind == Mount::Kind::dev) {
      for (const std::string_view name : split("null zero full random urandom tty ptmx", ' '))
        grants_.push_back({Access::use_device, path / name});
    }
    if (!how.is_bound()) return {};
    const bool writes = how.kind == Mount::Kind::write;
    if (!is_replacement(mount)) {
      if (writes) return grant_writing(path);
      grant_reading(path);
      return {};
    }
    grants_.push_back(
        {writes ? Access::write : Access::read, resolved(how.is_cache() ? how.store : how.source)});
    if (how.is_original_harmless) {
      grants_.push_back({Access::read, path});
    } else if (is_within(path, "/etc") && path != "/etc/gitconfig") {
      // Its tool would pass over it, and take packages from the public registry instead.
      return needs_bubblewrap(fmt::format("show {} without its credentials and its proxy", path.native()));
    }
    return {};
  }

  void grant_reading(const Path& path) {
    const auto below = mounts_below(*mounts_, path);
    if (std::ranges::none_of(below, covers_original)) {
      grants_.push_back({Access::read, path});
      return;
    }
    if (std::ranges::none_of(below | std::views::values, &Mount::hides_names))
      grants_.push_back({Access::list, path});
    for (const Path& entry : list_folder(path)) {
      if (std::error_code error; !mounts_->contains(entry) && !is_symlink(entry, error)) grant_reading(entry);
    }
  }

  Result<> grant_writing(const Path& path) {
    const auto below = mounts_below(*mounts_, path);
    for (const auto& inner : below) {
      if (covers_original(inner) || inner.second.kind == Mount::Kind::read) {
        return needs_bubblewrap(
            fmt::format("keep a step that writes {} from {}", path.native(), inner.first.native()));
      }
    }
    const bool has_pinned = std::ranges::any_of(below | std::views::values, &Mount::is_pinned);
    grants_.push_back({has_pinned ? Access::write_no_links : Access::write, path});
    return {};
  }

  [[nodiscard]] Path stand_in_for(const Path& path) const {
    const bool is_at_home = !folders_->home.empty() && is_within(path, folders_->home);
    if (!is_at_home) return folders_->stand_ins / "other" / path.relative_path();
    return folders_->stand_ins.native() + "/home" + path.native().substr(folders_->home.native().size());
  }

  /// Whether a link to the machine's folder would not do.
  [[nodiscard]] bool differs(const Path& path) const {
    const Mount::Kind kind = mount_over(*mounts_, path)->second.kind;
    const auto is_own = [](const auto& one) {
      return is_replacement(one) || one.second.kind == Mount::Kind::empty;
    };
    return kind == Mount::Kind::empty ||
           (kind == Mount::Kind::read && std::ranges::any_of(mounts_below(*mounts_, path), is_own));
  }

  /// Makes a folder with what the mounts have at `path`.
  Result<> build(const Path& path, const Path& folder) {
    if (!built_.insert(folder).second) return {};
    TGRUN_TRY(make_private_folder(folder));
    std::set<Path> names;
    for (const Path& inner : mounts_below(*mounts_, path) | std::views::keys)
      names.insert(*inner.lexically_relative(path).begin());
    if (shows_real(*mounts_, path)) {
      for (const Path& entry : list_folder(path)) names.insert(entry.filename());
    }
    for (const Path& name : names) TGRUN_TRY(build_entry(path / name, folder / name));
    return {};
  }

  Result<> build_entry(const Path& path, const Path& entry) {
    const auto own = mounts_->find(path);
    Path target = path;
    if (own != mounts_->end() && is_replacement(*own)) {
      target = own->second.source;
    } else if (own != mounts_->end() && own->second.kind == Mount::Kind::link) {
      // As from ~/.gitconfig into a folder of dotfiles.
      if (const Path place = TGRUN_TRY(place_of(resolved(path))); !place.empty()) target = place;
    } else if (differs(path)) {
      return build(path, entry);
    }
    std::error_code error;
    if (const auto file = mounts_->find(resolved(path));
        file != mounts_->end() && is_copy_of_settings(*file)) {
      copy_file(file->second.source, entry, error);
    } else {
      create_symlink(target, entry, error);
    }
    return {};
  }

  /// Where a step finds what the mounts have at `path`. Empty if that is at the path itself, or nowhere.
  Result<Path> place_of(const Path& path) {
    const auto over = mount_over(*mounts_, path);
    if (over == mounts_->end()) return Path();
    const std::string rest = path.native().substr(over->first.native().size());
    if (is_replacement(*over)) return Path(over->second.source.native() + rest);
    const bool is_in_tmp = over->first == resolved("/tmp") || over->first == resolved("/var/tmp");
    if (is_in_tmp && (rest.empty() || mounts_below(*mounts_, path).empty()))
      return over->second.kind == Mount::Kind::empty ? Path(folders_->temporary.native() + rest) : Path();
    Path place;
    if (differs(path)) {
      place = stand_in_for(path);
      if (over->first != path && mounts_below(*mounts_, path).empty()) return place;
    } else if (over->second.kind == Mount::Kind::hidden && over->first != path &&
               !mounts_below(*mounts_, path).empty()) {
      place = folders_->stand_ins / "shown" / path.relative_path();  // As for the dependencies' reports.
    } else {
      return place;
    }
    TGRUN_TRY(build(path, place));
    return place;
  }

  Result<> redirect(Environment& environment) {
    if (!environment.find("GIT_CONFIG_SYSTEM") && mounts_->contains("/etc/gitconfig"))
      environment.set("GIT_CONFIG_SYSTEM", "/etc/gitconfig");
    for (const std::string& entry : environment.entries()) {
      std::string_view value = entry;
      const std::string name(take_until(value, '='));
      if (!value.starts_with('/') || value.contains(':') || name == "PWD") continue;
      if (const Path place = TGRUN_TRY(place_of(resolved(value))); !place.empty())
        environment.set(name, place);
    }
    // These two do not go by HOME and TMPDIR.
    for (const char* name : {"TMPDIR", "CLAUDE_CODE_TMPDIR"}) environment.set(name, folders_->temporary);
    environment.set("JAVA_TOOL_OPTIONS",
                    fmt::format(R"({} "-Duser.home={}" -Djava.io.tmpdir={})",
                                environment.find("JAVA_TOOL_OPTIONS").value_or(""),
                                (folders_->stand_ins / "home").native(), folders_->temporary.native()));
    return {};
  }

  const Mounts* mounts_;
  const OwnFolders* folders_;
  std::vector<Grant> grants_;
  std::set<Path> built_;
};

}  // namespace

Result<std::vector<Grant>> lay_out_for_landlock(const Mounts& mounts, const OwnFolders& folders,
                                                Environment& environment) {
  return LandlockLayout(mounts, folders).lay_out(environment);
}

}  // namespace tgrun
