#include "runtime/machine/process/own_programs.hpp"

#include <dlfcn.h>
#include <link.h>

namespace tgrun {
namespace {

/// The file of the library, or of the program that it is linked into. In a bundle, that of the loader.
Path own_file() {
  Dl_info found{};
  link_map* object = nullptr;
  const bool is_library = ::dladdr1(reinterpret_cast<void*>(&own_file), &found,
                                    reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0 &&
                          *object->l_name != '\0';
  std::error_code error;
  return canonical(Path(is_library ? object->l_name : "/proc/self/exe"), error);
}

Result<Path> find_own(const char* name) {
  static const Path folder = own_file().parent_path();
  std::error_code error;
  for (const Path& program :
       {folder / name, (folder / TGRUN_LIBRARY_TO_PROGRAMS / name).lexically_normal()}) {
    if (is_regular_file(program, error)) return program;
  }
  return cannot_go_on("the program " + (folder / name).native() + " is missing");
}

}  // namespace

Result<Path> keeper_program() {
  return find_own("tgrun-keeper");
}

Result<Path> tgrun_program() {
  return find_own("tgrun");
}

const std::optional<Path>& bundle_folder() {
  static const auto folder = [file = own_file()] {
    return file.filename() == "tgrun-ld.so" ? std::optional(file.parent_path()) : std::nullopt;
  }();
  return folder;
}

std::optional<Path> bundled_program(const char* name) {
  return bundle_folder().transform([&](const Path& folder) { return folder / name; });
}

}  // namespace tgrun
