# tgrun_add_floor(<folder> MAY_INCLUDE <folders>... [EXCEPT <path prefix>])
# Makes a library of the folder, named after its last part, on top of the floor that was added before it. Its build
# fails on an include from any other folder than its own and those listed.
function(tgrun_add_floor floor)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" EXCEPT MAY_INCLUDE)
  cmake_path(GET floor FILENAME name)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${floor}/*.cpp ${floor}/*.hpp)

  set(checker ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  set(stamp ${PROJECT_BINARY_DIR}/${name}.includes-checked)
  list(JOIN arg_MAY_INCLUDE "," allowed)
  add_custom_command(OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFLOOR=${floor} -DALLOWED=${allowed} -P ${checker}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${files} ${checker}
    COMMENT "Checking the includes of ${floor}/"
    VERBATIM)

  if(arg_EXCEPT)
    list(FILTER files EXCLUDE REGEX "^${arg_EXCEPT}")
  endif()
  add_library(tgrun_${name} STATIC ${files} ${stamp})
  # Where a folder is one unit, the private names of its files have to differ.
  set_target_properties(tgrun_${name} PROPERTIES UNITY_BUILD ${TGRUN_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_link_libraries(tgrun_${name} PUBLIC tgrun_options ${tgrun_top_floor})
  set(tgrun_top_floor tgrun_${name} PARENT_SCOPE)
endfunction()
