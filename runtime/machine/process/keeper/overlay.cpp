#include "runtime/machine/process/keeper/overlay.hpp"

#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/machine/process/spawn.hpp"

namespace tgrun::keeper {
namespace {

bool write_setting(const char* file, const std::string& text) {
  return Descriptor::open(file, O_WRONLY).write_all(text);
}

/// Anybody but root needs a user namespace for it, and stays who they are in there.
bool enter_mount_namespace() {
  if (::unshare(CLONE_NEWNS) == 0) return ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0;
  const auto same = [](unsigned id) { return std::to_string(id) + ' ' + std::to_string(id) + " 1"; };
  const std::string user = same(::geteuid());
  const std::string group = same(::getegid());
  return ::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/setgroups", "deny") &&
         write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group);
}

bool mount_overlay(const std::string& lower, const std::string& tree, std::string work) {
  // A volatile mount leaves a mark that bars the next.
  work += "/XXXXXX";
  if (::mkdtemp(work.data()) == nullptr) return false;
  std::string options = "userxattr,volatile";
  std::vector<Descriptor> folders;
  for (const auto& [option, path] : {std::pair("lowerdir", lower), {"upperdir", tree}, {"workdir", work}}) {
    // By descriptor, since a path may hold a comma or a colon.
    const int folder = folders.emplace_back(Descriptor::open(path, O_PATH | O_DIRECTORY)).get();
    options += std::string(",") + option + "=/proc/self/fd/" + std::to_string(folder);
  }
  return ::mount("overlay", tree.c_str(), "overlay", 0, options.c_str()) == 0;
}

}  // namespace

int run_on_overlay(std::span<const std::string_view> arguments) {
  constexpr int not_started = 127;
  const std::vector<std::string> folders(arguments.begin(), arguments.begin() + 3);
  const std::vector<std::string> argv(arguments.begin() + 3, arguments.end());
  std::error_code error;
  const auto directory = std::filesystem::current_path(error);
  // The old working directory lies under the mount.
  if (!error && enter_mount_namespace() && mount_overlay(folders[0], folders[1], folders[2]) &&
      ::chdir(directory.c_str()) == 0)
    ::execv(argv.front().c_str(), pointers_to(argv).data());
  const std::string message = errno_message("start a step on the setup's files in", folders[1]);
  std::ignore = std::fputs(("tgrun-keeper: " + message + '\n').c_str(), stderr);
  return not_started;
}

}  // namespace tgrun::keeper
