# A project that takes this one in may have a runtime/ or messages/ of its own on its include path.
set_property(DIRECTORY PROPERTY INCLUDE_DIRECTORIES "")

# What every target of the project is compiled with.
add_library(tgrun_options INTERFACE)
target_include_directories(tgrun_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tgrun_options INTERFACE TGRUN_VERSION="${PROJECT_VERSION}")
# The same objects go into the program and into the shared library.
target_compile_options(tgrun_options INTERFACE -fPIC -fno-semantic-interposition)
# Designated initializers leave fields at their defaults on purpose.
target_compile_options(tgrun_options INTERFACE -pthread -Wall -Wextra -Wpedantic -Wconversion
                       -Wnon-virtual-dtor -Wno-missing-field-initializers)
# g++ 12 sees an overlap in every `"text" + std::string` (GCC bug 105651).
target_compile_options(tgrun_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# RapidJSON 1.1.0 has an unused template that does not compile, which g++ notices from version 15 on.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 15)
  target_compile_options(tgrun_options INTERFACE -Wno-template-body)
endif()

find_program(TGRUN_CCACHE ccache)
if(TGRUN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${TGRUN_CCACHE})
endif()
