#include "cli/quickstart.hpp"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/terminal/console.hpp"
#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/spawn.hpp"

namespace tgrun::cli {
namespace {

constexpr std::string_view quickstart_plan = "plan.yaml";

Result<> commit_to_new_repository(const Path& folder) {
  constexpr const char* script =
      "git init -q -b main && git add -f . && "
      "git -c user.name=tgrun -c user.email=tgrun@localhost commit -qm 'Add the tests and a plan'";
  Spawn spawn(POSIX_SPAWN_SETPGROUP);
  spawn.enter(folder);
  // The user's variables could name their own repository, and their settings could ask for a signature.
  const pid_t pid =
      spawn.start("/bin/sh", {"sh", "-c", script},
                  {"PATH=" + own_variable("PATH").value_or("/usr/bin:/bin"), "GIT_CONFIG_NOSYSTEM=1"});
  if (pid == 0) return cannot_go_on(errno_message("start", "/bin/sh"));
  int status = -1;
  TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));
  if (status == 0) return {};
  return cannot_go_on(
      fmt::format("git could not make a repository in {}. `tgrun doctor` checks your git.", folder.native()));
}

}  // namespace

Result<Path> make_quickstart() {
  std::string name = Path(own_variable("TMPDIR").value_or("/tmp")) / "tgrun-quickstart-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) return cannot_go_on(errno_message("make", name));
  const Path folder = name;
  for (const auto& [file, text] : quickstart_files()) {
    TGRUN_TRY(make_private_folder((folder / file).parent_path()));
    TGRUN_TRY(write_file(folder / file, text));
  }
  TGRUN_TRY(commit_to_new_repository(folder));
  print_note(
      "The quickstart gets a new git repository of its own. Scripts stand in for the agents,\n"
      "and the one that writes `median` will cheat: it deletes the test that its code fails.\n\n");
  return folder / quickstart_plan;
}

bool is_quickstart_without_repository(const Path& plan) {
  const std::string_view text = quickstart_files().at(quickstart_plan);
  // A pipe has no size, so none is drained here.
  std::error_code error;
  return file_size(plan, error) == text.size() && read_file(plan).value_or("") == text &&
         !path_exists(plan.parent_path() / ".git");
}

}  // namespace tgrun::cli
