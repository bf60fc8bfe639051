# cmake -DROOT=<checkout> -DFLOOR=<folder> -DALLOWED=<folder,folder> -P check_includes.cmake
# A floor includes only from the allowed folders, spelled from the root. In place of a folder, one header may be named
# without its .hpp.
cmake_minimum_required(VERSION 3.25)

string(REPLACE "," "|" allowed "${FLOOR},${ALLOWED}")
file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/${FLOOR}/*.cpp ${ROOT}/${FLOOR}/*.hpp)
foreach(file IN LISTS files)
  file(STRINGS ${ROOT}/${file} lines REGEX "^ *# *include *(\"|<(messages|runtime|actors|cli|caf)/)")
  foreach(line IN LISTS lines)
    if(NOT line MATCHES "[\"<](${allowed})(/|\\.hpp)" OR line MATCHES "\\.\\./")
      message(SEND_ERROR "${file}: ${FLOOR}/ may not ${line}")
    endif()
  endforeach()
endforeach()
