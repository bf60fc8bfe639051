#include "runtime/machine/process/bubblewrap.hpp"

#include <unistd.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/own_programs.hpp"

namespace tgrun {
namespace {

/// On the engine's PATH, but not in the step's own folder, where an agent could have put one. The system's
/// comes before a bundle's, as it may be the only one that is allowed to make namespaces.
Result<Path> find_bubblewrap(const Mounts& mounts, const Path& directory) {
  const std::string folders = own_variable("PATH").value_or("/bin:/usr/bin");
  for (const Path folder : split(folders, ':')) {
    Path program = folder / "bwrap";
    if (folder.is_relative() || ::access(program.c_str(), X_OK) != 0) continue;
    const auto over = mount_over(mounts, resolved(folder));
    // A reviewer has the folder read-only that an executor could write.
    const bool is_projects = over != mounts.end() && over->second.is_bound() && !over->second.is_offered &&
                             is_within(directory, over->first) &&
                             !is_one_of(over->first.native(), system_paths) &&
                             over->first.has_relative_path();
    if (!is_projects) return program;
  }
  if (auto bundled = bundled_program("bwrap")) return *std::move(bundled);
  return bad_input("it is not installed");
}

void append_mounts(const Mounts& mounts, SandboxWay way, std::vector<std::string>& line) {
  using enum Mount::Kind;
  std::vector<Path> sealed;
  if (!mounts.contains("/")) sealed.emplace_back("/");
  for (const auto& [path, how] : mounts) {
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
        if (const auto over = mount_over(mounts, path.parent_path());
            over == mounts.end() || over->second.kind == empty || over->second.kind == hidden)
          line.insert(line.end(), {"--symlink", how.source, path});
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

Result<std::vector<std::string>> bubblewrap_command(const Mounts& mounts, const Path& directory,
                                                    SandboxWay way, bool has_own_network) {
  const Path program = TGRUN_TRY(find_bubblewrap(mounts, directory));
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
