# cmake -DROOT=<checkout> -DFLOOR=<floor> -DBELOW=<floor,floor> -P check_includes.cmake
# A floor includes only itself and those below it, spelled from the root. Only actors/ sees CAF.
cmake_minimum_required(VERSION 3.25)

string(REPLACE "," ";" allowed "${FLOOR},${BELOW}")
if(FLOOR STREQUAL "actors")
  list(APPEND allowed caf)
endif()

file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/${FLOOR}/*.cpp ${ROOT}/${FLOOR}/*.hpp)
foreach(file IN LISTS files)
  file(STRINGS ${ROOT}/${file} lines REGEX "^ *# *include *(\"|<(messages|runtime|actors|cli|caf)/)")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "[\"<]([^/\">]+)" _ "${line}")
    if(NOT CMAKE_MATCH_1 IN_LIST allowed OR line MATCHES "\\.\\./")
      message(SEND_ERROR "${file}: ${FLOOR}/ may not ${line}")
    endif()
  endforeach()
endforeach()
