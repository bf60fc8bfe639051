# What every target of the project is compiled with.
add_library(tgrun_options INTERFACE)
target_include_directories(tgrun_options INTERFACE ${PROJECT_SOURCE_DIR})
# Designated initializers leave fields at their defaults on purpose.
target_compile_options(tgrun_options INTERFACE -pthread -Wall -Wextra -Wpedantic -Wconversion
                       -Wnon-virtual-dtor -Wno-missing-field-initializers)
# g++ 12 sees an overlap in every `"text" + std::string` (GCC bug 105651).
target_compile_options(tgrun_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

find_program(TGRUN_CCACHE ccache)
if(TGRUN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${TGRUN_CCACHE})
endif()
