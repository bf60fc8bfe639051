find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_program(TGRUN_PYTHON python3 HINTS /usr/bin REQUIRED)
include(GoogleTest)

function(tgrun_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;LINK;PRECOMPILE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_FILES})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${arg_LINK} GTest::gmock_main)
  target_compile_definitions(${name} PRIVATE TGRUN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test bodies doubles their compile time, and gains nothing.
  target_compile_options(${name} PRIVATE -O0)
  target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <filesystem> <fmt/format.h> ${arg_PRECOMPILE})
  add_dependencies(${name} tgrun-keeper)
  gtest_discover_tests(${name} DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name})
endfunction()

tgrun_add_tests(unit_tests FILES messages/*.cpp runtime/*.cpp cli/*.cpp fuzz/*.cpp LINK tgrun_cli rapidcheck)
tgrun_add_tests(actor_tests FILES actors/*.cpp LINK tgrun_actors tgrun::caf PRECOMPILE <caf/all.hpp>)
set_target_properties(actor_tests PROPERTIES UNITY_BUILD ${TGRUN_UNITY} UNITY_BUILD_BATCH_SIZE 0)
# These see only the public headers.
tgrun_add_tests(embedding_tests FILES embedding/*.cpp LINK tgrun::tgrun tgrun::caf spdlog::spdlog)
add_dependencies(embedding_tests tgrun)  # It checks a planner's draft.

function(add_python_test name path)
  add_test(NAME e2e.${name} COMMAND ${TGRUN_PYTHON} -B -m unittest e2e.${path}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(e2e.${name} PROPERTIES ENVIRONMENT "TGRUN_PROGRAM=$<TARGET_FILE:tgrun>"
                       SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endfunction()

# One test for each method, so that ctest can run them side by side and name the one that fails.
function(add_end_to_end_test module class method)
  add_python_test(${class}.${method} ${module}.${class}.test_${method})
endfunction()

# A class without a base only lends its tests to those that name it first.
file(GLOB scripts CONFIGURE_DEPENDS e2e/*_test.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script IN LISTS scripts)
  get_filename_component(module ${script} NAME_WE)
  file(STRINGS ${script} opens_pages REGEX "^from support.browser import Page")
  if(opens_pages)  # Its tests share one browser.
    add_python_test(${module} ${module})
    continue()
  endif()
  file(STRINGS ${script} lines REGEX "^class [A-Za-z]+|^    def test_")
  foreach(line IN LISTS lines)
    if(line MATCHES "^class ([A-Za-z]+)\\(?([A-Za-z]*)")
      set(class ${CMAKE_MATCH_1})
      set(base "${CMAKE_MATCH_2}")
      foreach(method IN LISTS lent_by_${base})
        add_end_to_end_test(${module} ${class} ${method})
      endforeach()
    elseif(line MATCHES "def test_([A-Za-z0-9_]+)" AND base)
      add_end_to_end_test(${module} ${class} ${CMAKE_MATCH_1})
    else()
      list(APPEND lent_by_${class} ${CMAKE_MATCH_1})
    endif()
  endforeach()
endforeach()
