cmake_minimum_required(VERSION 3.25)
project(tgrun VERSION 0.1.0 LANGUAGES CXX)

option(TGRUN_TESTS "Build the tests" OFF)
option(TGRUN_UNITY "Compile each folder as one unit, which builds faster from cold" ON)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/floors.cmake)
include(cmake/dashboard.cmake)

tgrun_add_floor(messages)

tgrun_add_floor(runtime ON messages EXCEPT runtime/process/keeper/)
target_link_libraries(tgrun_runtime PUBLIC fmt::fmt simdjson::simdjson Threads::Threads
                      PRIVATE CURL::libcurl SQLite::SQLite3 tgrun::yaml tgrun::xxhash ZLIB::ZLIB)
target_compile_definitions(tgrun_runtime PRIVATE TGRUN_BUILT_IN="${PROJECT_BINARY_DIR}")

tgrun_add_floor(actors ON runtime messages)
target_link_libraries(tgrun_actors PUBLIC spdlog::spdlog PRIVATE tgrun::caf)
target_precompile_headers(tgrun_actors PRIVATE <caf/all.hpp> <spdlog/logger.h>)

tgrun_add_floor(cli ON actors runtime messages EXCEPT cli/main.cpp)
target_link_libraries(tgrun_cli PRIVATE CLI11::CLI11 PkgConfig::HTTPLIB tgrun_page)
target_compile_definitions(tgrun_cli PRIVATE TGRUN_VERSION="${PROJECT_VERSION}")

# One keeper starts for each worker, so it links nothing that it does not use.
file(GLOB keeper_sources CONFIGURE_DEPENDS runtime/process/keeper/*.cpp)
add_executable(tgrun-keeper ${keeper_sources} runtime/process/keeper_protocol.cpp
               runtime/process/process_table.cpp runtime/io/descriptor.cpp)
target_link_libraries(tgrun-keeper PRIVATE tgrun_options)

add_executable(tgrun cli/main.cpp)
target_link_libraries(tgrun PRIVATE tgrun_cli)
add_dependencies(tgrun tgrun-keeper)

if(TGRUN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
