#include "cli/own_program.hpp"

#include <algorithm>
#include <array>

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/own_programs.hpp"
#include "runtime/machine/process/spawn.hpp"

namespace tgrun::cli {

Result<std::string> call_tgrun(const std::vector<std::string>& arguments, std::string_view input) {
  if (std::ranges::any_of(arguments, [](const std::string& word) { return word.contains('\0'); }))
    return bad_input("an argument holds a NUL character");
  // Files and not pipes, so that neither side waits for the other to read.
  std::array<Descriptor, 3> streams;
  const auto name_of_stream = [&](std::size_t fd) {
    return "/proc/self/fd/" + std::to_string(streams.at(fd).get());
  };
  Spawn spawn(POSIX_SPAWN_SETPGROUP);
  for (std::size_t fd = 0; fd < streams.size(); ++fd) {
    streams.at(fd) = Descriptor(::memfd_create("stream", MFD_CLOEXEC));
    spawn.pass(streams.at(fd).get(), static_cast<int>(fd));
  }
  TGRUN_TRY(write_file(name_of_stream(STDIN_FILENO), input));
  std::vector<std::string> words{"tgrun"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const Path program = bundled_program("tgrun").value_or("/proc/self/exe");
  const pid_t pid = spawn.start(program.c_str(), words, Environment().entries());
  if (pid == 0)
    return bad_input(errno == E2BIG ? "an argument is over the limit of 100,000 bytes"
                                    : errno_message("start", "tgrun"));
  int status = -1;
  TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));

  const std::string output = TGRUN_TRY(read_file(name_of_stream(STDOUT_FILENO)));
  const std::string errors = TGRUN_TRY(read_file(name_of_stream(STDERR_FILENO)));
  std::string_view complaint = trim(errors);
  consume(complaint, "tgrun: ");
  if (status != 0) return bad_input(std::string(complaint));
  return std::ranges::count(arguments, "--json") > 0 ? output : output + errors;
}

}  // namespace tgrun::cli
