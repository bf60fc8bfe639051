find_package(Threads REQUIRED)
find_package(CURL REQUIRED)
find_package(EXPAT REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)
find_path(TGRUN_RAPIDJSON_INCLUDE rapidjson/writer.h REQUIRED)
find_path(TGRUN_UTF8_INCLUDE utf8.h REQUIRED)

# Makes tgrun::<name> of a library that ships no CMake config.
function(tgrun_import name header library)
  find_path(TGRUN_${name}_INCLUDE ${header} REQUIRED)
  find_library(TGRUN_${name}_LIBRARY ${library} REQUIRED)
  add_library(tgrun::${name} UNKNOWN IMPORTED)
  set_target_properties(tgrun::${name} PROPERTIES
    IMPORTED_LOCATION ${TGRUN_${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${TGRUN_${name}_INCLUDE})
endfunction()

tgrun_import(caf caf/all.hpp caf_core)
# CAF 0.18 and later spell messages and handlers differently.
file(STRINGS ${TGRUN_caf_INCLUDE}/caf/config.hpp caf_version REGEX "^#define CAF_VERSION 17[0-9][0-9]$")
if(NOT caf_version)
  message(FATAL_ERROR "tgrun needs CAF 0.17, and ${TGRUN_caf_INCLUDE}/caf is another version.")
endif()
tgrun_import(deflate libdeflate.h deflate)
tgrun_import(seccomp seccomp.h seccomp)
tgrun_import(xxhash xxhash.h xxhash)
