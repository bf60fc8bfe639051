cmake_minimum_required(VERSION 3.25)
project(tgrun VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Runs a graph of tasks with coding agents and commands, and proves each one done")

option(TGRUN_PROGRAM "Build the tgrun program, whose dashboard needs Node.js" ${PROJECT_IS_TOP_LEVEL})
option(TGRUN_TESTS "Build the tests" OFF)
option(TGRUN_FUZZ "Build the fuzzer, which needs clang and the flags of the fuzz preset" OFF)
option(TGRUN_UNITY "Compile each folder as one unit, which builds faster from cold" ON)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/floors.cmake)

tgrun_add_floor(messages MAY_INCLUDE messages)

tgrun_add_floor(runtime/base MAY_INCLUDE messages)
target_link_libraries(tgrun_base PUBLIC fmt::fmt simdjson::simdjson Threads::Threads)

# Not base/io or base/concurrency: the core is pure.
tgrun_add_floor(runtime/core MAY_INCLUDE messages runtime/base/json runtime/base/text)
target_link_libraries(tgrun_core PRIVATE tgrun::xxhash yaml-cpp)

tgrun_add_floor(runtime/machine MAY_INCLUDE messages runtime/base runtime/core EXCEPT runtime/machine/process/keeper/)
target_link_libraries(tgrun_machine PRIVATE OpenSSL::Crypto SQLite::SQLite3 tgrun::deflate tgrun::xxhash)
file(RELATIVE_PATH library_to_programs ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(tgrun_machine PRIVATE TGRUN_LIBRARY_TO_PROGRAMS="${library_to_programs}")

tgrun_add_floor(runtime/attempt MAY_INCLUDE messages runtime/base runtime/core runtime/machine)
target_link_libraries(tgrun_attempt PRIVATE EXPAT::EXPAT tgrun::xxhash)

tgrun_add_floor(runtime/assist MAY_INCLUDE messages runtime)
target_link_libraries(tgrun_assist PRIVATE CURL::libcurl)

tgrun_add_floor(actors MAY_INCLUDE messages runtime caf)
target_link_libraries(tgrun_actors PUBLIC spdlog::spdlog PRIVATE tgrun::caf)

# One keeper starts for each worker, so it links nothing that it does not use.
file(GLOB keeper_sources CONFIGURE_DEPENDS runtime/machine/process/keeper/*.cpp)
add_executable(tgrun-keeper ${keeper_sources} runtime/machine/process/keeper_protocol.cpp
               runtime/machine/process/network_rules.cpp runtime/machine/process/process_table.cpp
               runtime/base/io/descriptor.cpp runtime/base/text/address.cpp)
set_target_properties(tgrun-keeper PROPERTIES UNITY_BUILD ${TGRUN_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(tgrun-keeper PRIVATE tgrun_options tgrun::seccomp Threads::Threads)
# Each sandbox starts it twice, and loading the C++ library would take longer than its work.
target_link_options(tgrun-keeper PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)

include(cmake/library.cmake)

if(TGRUN_PROGRAM)
  find_package(CLI11 REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  include(cmake/dashboard.cmake)
  include(cmake/quickstart.cmake)

  # It acts only through Engine. The rest reads plans, runs and its own process, or is the built-in agent.
  set(cli_store activity_log event_encoder log_file reports run_folder run_follower run_lock step_tail store)
  set(cli_process descriptor_limit environment keeper_protocol own_programs process_table shell_words spawn wall_clock)
  list(TRANSFORM cli_store PREPEND runtime/machine/store/)
  list(TRANSFORM cli_process PREPEND runtime/machine/process/)
  tgrun_add_floor(cli EXCEPT "cli/(main.cpp|portable/)"
    MAY_INCLUDE messages actors/engine/engine actors/engine/run runtime/base runtime/core runtime/machine/loader
                ${cli_store} ${cli_process} runtime/attempt/memory/memory runtime/attempt/prompts/question
                runtime/assist/agent runtime/assist/import runtime/assist/planner runtime/assist/forge/progress
                runtime/assist/forge/pull_request_text runtime/assist/acp/session)
  target_link_libraries(tgrun_cli PRIVATE CLI11::CLI11 OpenSSL::Crypto PkgConfig::HTTPLIB tgrun_page tgrun_quickstart)

  add_executable(tgrun cli/main.cpp)
  target_link_libraries(tgrun PRIVATE tgrun_cli)
  add_dependencies(tgrun tgrun-keeper)
endif()

include(cmake/package.cmake)

if(TGRUN_TESTS)
  enable_testing()
  add_subdirectory(benchmarks)
  add_subdirectory(examples/embedding)
  add_subdirectory(tests)
endif()

if(TGRUN_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
