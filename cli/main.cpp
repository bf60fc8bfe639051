#include <exception>
#include <tuple>

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/command.hpp"
#include "cli/program.hpp"
#include "cli/terminal/console.hpp"

int main(int argc, char** argv) {
  // Started with a standard stream closed, the program would otherwise print into the next file it opens.
  // A write to the stand-in fails, as it would have.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) std::ignore = open("/dev/null", O_RDONLY);
  }
  // For `ps` and `pkill`. It may have been started through a bundle's loader, or as /proc/self/exe.
  prctl(PR_SET_NAME, "tgrun");
  try {
    return tgrun::cli::run_program({argv + 1, argv + argc});
  } catch (const std::exception& exception) {
    tgrun::cli::print_note(std::string("tgrun: ") + exception.what() + "\n");
    return tgrun::cli::exit_status::cannot_go_on;
  }
}
