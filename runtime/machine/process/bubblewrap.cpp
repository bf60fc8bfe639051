#include "runtime/machine/process/bubblewrap.hpp"

#include <algorithm>

#include <unistd.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/own_programs.hpp"

namespace tgrun {
namespace {

/// After each bind bubblewrap reads the whole table of mounts. So those that lengthen it for little go last,
/// unless another lies in them: a tmpfs takes no reading, and /sys brings a dozen mounts for one.
std::vector<std::pair<Path, Mount>> in_quickest_order(const Mounts& mounts) {
  std::vector<std::pair<Path, Mount>> ordered;
  std::ranges::remove_copy_if(mounts, std::back_inserter(ordered),
                              [&](const auto& mount) { return is_needless(mounts, mount); });
  std::ranges::stable_partition(ordered, [&](const auto& mount) {
    const auto& [path, how] = mount;
    return (how.kind != Mount::Kind::hidden && path != "/sys") || !mounts_below(mounts, path).empty();
  });
  return ordered;
}

void append_mounts(const Mounts& mounts, SandboxWay way, std::vector<std::string>& line) {
  using enum Mount::Kind;
  std::vector<Path> sealed;
  if (!mounts.contains("/")) sealed.emplace_back("/");
  for (const auto& [path, how] : in_quickest_order(mounts)) {
    switch (how.kind) {
      case read: line.insert(line.end(), {"--ro-bind-try", how.source, path}); break;
      case write: line.insert(line.end(), {"--bind", how.source, path}); break;
      case device: line.insert(line.end(), {"--dev-bind-try", how.source, path}); break;
      case blank_file: line.insert(line.end(), {"--ro-bind", "/dev/null", path}); break;
      case hidden: sealed.push_back(path); [[fallthrough]];
      case empty:
        how.source.empty() ? line.insert(line.end(), {"--tmpfs", path})
                           : line.insert(line.end(), {"--bind", how.source, path});
        break;
      case dev: line.insert(line.end(), {"--dev", path}); break;
      case link:
        if (has_room_for_link(mounts, path)) line.insert(line.end(), {"--symlink", how.source, path});
        break;
      case proc:
        // The machine's /proc would lead to the engine's files and variables. Where it has to stay, the
        // kernel keeps those from a process in another user namespace.
        way == SandboxWay::bubblewrap_with_shared_proc
            ? line.insert(line.end(), {"--unshare-user", "--ro-bind", path, path})
            : line.insert(line.end(), {"--proc", path});
    }
  }
  // A write there fails, and does not seem to work.
  for (const Path& path : sealed) line.insert(line.end(), {"--remount-ro", path});
}

}  // namespace

Result<Path> find_bubblewrap(std::span<const Path> distrusted) {
  std::string lack = "it is not installed";
  const std::string folders = own_variable("PATH").value_or("/bin:/usr/bin");
  for (const Path folder : split(folders, ':')) {
    Path program = folder / "bwrap";
    if (folder.is_relative() || ::access(program.c_str(), X_OK) != 0) continue;
    const auto holds_it = [real = resolved(folder)](const Path& written) {
      return is_within(real, written) && written.has_relative_path() &&
             !is_one_of(written.native(), system_paths);
    };
    if (std::ranges::none_of(distrusted, holds_it)) return program;
    lack = program.native() + " lies where a step could replace it";
  }
  if (auto bundled = bundled_program("bwrap")) return *std::move(bundled);
  return bad_input(lack);
}

std::vector<std::string> bubblewrap_command(const Path& program, const Mounts& mounts, const Path& directory,
                                            SandboxWay way, bool has_own_network) {
  // Root would keep the power to remount.
  std::vector<std::string> line{program, "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"};
  // Root needs this one to make a user namespace inside, as a project's tests may.
  if (::geteuid() == 0) line.insert(line.end(), {"--cap-add", "CAP_SETFCAP"});
  if (has_own_network) line.emplace_back("--unshare-net");
  append_mounts(mounts, way, line);
  line.insert(line.end(), {"--chdir", directory, "--"});
  return line;
}

}  // namespace tgrun
