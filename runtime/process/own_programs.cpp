#include "runtime/process/own_programs.hpp"

namespace tgrun {
namespace {

Result<Path> find_own(const Path& built) {
  std::error_code error;
  const Path beside =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename(built.filename());
  for (const Path& program : {beside, built}) {
    if (is_regular_file(program, error)) return program;
  }
  return cannot_go_on("the program " + beside.native() + " is missing");
}

}  // namespace

Result<Path> keeper_program() {
  return find_own(TGRUN_BUILT_IN "/tgrun-keeper");
}

Result<Path> tgrun_program() {
  return find_own(TGRUN_BUILT_IN "/tgrun");
}

}  // namespace tgrun
