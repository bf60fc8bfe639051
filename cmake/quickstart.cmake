# Makes `tgrun_quickstart`, which holds the files of examples/quickstart, so that any install can run them.
set(example ${PROJECT_SOURCE_DIR}/examples/quickstart)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${example} ${example}/*.sh ${example}/*.yaml)
set(entries "")
foreach(name IN LISTS names)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${example}/${name})
  file(READ ${example}/${name} text)
  string(APPEND entries "{\"${name}\", R\"tgrun-file(${text})tgrun-file\"},\n")
endforeach()

file(CONFIGURE OUTPUT quickstart_files.cpp @ONLY CONTENT [[
#include <map>
#include <string_view>
namespace tgrun::cli {
std::map<std::string_view, std::string_view> quickstart_files() { return {@entries@}; }
}
]])
add_library(tgrun_quickstart STATIC ${PROJECT_BINARY_DIR}/quickstart_files.cpp)
