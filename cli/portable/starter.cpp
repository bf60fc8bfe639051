// Starts a program of the portable archive or the wheel on the C library that comes with it.
//
// Those programs are the ordinary build's, and must run whatever C library the system has. But a program
// names its loader by an absolute path, and a bundle may lie anywhere. So this static program stands in for
// each, under its name, and starts the loader itself. It sets no variable, so that steps inherit nothing of
// this.
//
//   bin/tgrun               a starter
//   lib/tgrun/NAME          a starter for each program
//   lib/tgrun/tgrun-ld.so   the loader, and so the /proc/self/exe of each program
//   lib/tgrun/files/        the programs themselves, and their libraries

#include <array>
#include <climits>
#include <cstdio>
#include <string>
#include <vector>

#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/machine/process/spawn.hpp"

namespace {

constexpr const char* loader_name = "/tgrun-ld.so";

int fail(const std::string& action) {
  std::perror(("tgrun: cannot " + action).c_str());
  return 127;
}

std::string parent_of(const std::string& path) {
  return path.substr(0, path.rfind('/'));
}

std::string find_bundle(const std::string& self) {
  // Where ~/.local/bin is itself a link, only the path that it was started by leads there.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands it over as a number.
  const std::string as_started = reinterpret_cast<const char*>(::getauxval(AT_EXECFN));
  std::string usual = parent_of(parent_of(self)) + "/lib/tgrun";
  for (const std::string& folder :
       {parent_of(self), usual, parent_of(parent_of(as_started)) + "/lib/tgrun"}) {
    if (folder.starts_with('/') && ::access((folder + loader_name).c_str(), F_OK) == 0) return folder;
  }
  return usual;
}

}  // namespace

int main(int argc, char** argv) {
  std::array<char, PATH_MAX> buffer{};
  if (::readlink("/proc/self/exe", buffer.data(), buffer.size() - 1) < 0) return fail("read /proc/self/exe");
  const std::string self = buffer.data();
  const std::string name = self.substr(self.rfind('/') + 1);
  const std::string folder = find_bundle(self);
  const std::string loader = folder + loader_name;
  const std::string program = folder + "/files/" + name;
  // The loader would split the folder's own name at a colon.
  std::vector<std::string> words{name, "--library-path", "$ORIGIN", program};
  if (argc > 0) words.insert(words.end(), argv + 1, argv + argc);
  ::execv(loader.c_str(), tgrun::pointers_to(words).data());
  return fail("start " + loader);
}
