# tgrun_add_floor(<floor> [ON <floors below>...] [EXCEPT <path prefix>])
# Makes the library tgrun_<floor> of a top-level folder. Its build fails on an include of any other floor.
function(tgrun_add_floor floor)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" EXCEPT ON)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${floor}/*.cpp ${floor}/*.hpp)

  set(checker ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  set(stamp ${PROJECT_BINARY_DIR}/${floor}.includes-checked)
  list(JOIN arg_ON "," below)
  add_custom_command(OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFLOOR=${floor} -DBELOW=${below} -P ${checker}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${files} ${checker}
    COMMENT "Checking the includes of ${floor}/"
    VERBATIM)

  if(arg_EXCEPT)
    list(FILTER files EXCLUDE REGEX "^${arg_EXCEPT}")
  endif()
  add_library(tgrun_${floor} STATIC ${files} ${stamp})
  # Where a folder is one unit, the private names of its files have to differ.
  set_target_properties(tgrun_${floor} PROPERTIES UNITY_BUILD ${TGRUN_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  list(TRANSFORM arg_ON PREPEND tgrun_)
  target_link_libraries(tgrun_${floor} PUBLIC tgrun_options ${arg_ON})
endfunction()
