# tgrun::tgrun: all floors below cli/ as one shared library, with only the public headers on its include path.
set(public_headers
    messages/callbacks.hpp messages/engine_results.hpp messages/enum_names.hpp messages/error.hpp messages/events.hpp
    messages/forge.hpp messages/ids.hpp messages/path.hpp messages/plan.hpp messages/plan_outline.hpp messages/rare.hpp messages/status.hpp
    messages/steering.hpp messages/step_result.hpp messages/worker_spec.hpp
    runtime/core/graph/cycles.hpp runtime/core/graph/diagram.hpp runtime/core/graph/id_index.hpp
    runtime/core/graph/task_graph.hpp runtime/machine/store/storage.hpp
    actors/engine/engine.hpp actors/engine/run.hpp actors/engine/run_report.hpp)
set(entry_headers actors/engine/tgrun.hpp actors/engine/caf.hpp)

# In the tree an include is spelled from the root. The copies say <tgrun/...>, so they meet no folder of a host's.
set(TGRUN_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
foreach(header IN LISTS public_headers entry_headers)
  file(READ ${PROJECT_SOURCE_DIR}/${header} text)
  string(REGEX REPLACE "#include \"([^\"]+)\"" "#include <tgrun/\\1>" text "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
  if(header IN_LIST entry_headers)
    cmake_path(GET header FILENAME header)
  endif()
  file(CONFIGURE OUTPUT ${TGRUN_INCLUDE_DIR}/tgrun/${header} CONTENT "@text@" @ONLY)
endforeach()

add_library(tgrun_library SHARED)
foreach(floor messages base core machine attempt assist actors)
  target_sources(tgrun_library PRIVATE $<TARGET_OBJECTS:tgrun_${floor}>)
endforeach()
add_library(tgrun::tgrun ALIAS tgrun_library)
target_link_libraries(tgrun_library PRIVATE tgrun_actors)
target_include_directories(tgrun_library SYSTEM INTERFACE $<BUILD_INTERFACE:${TGRUN_INCLUDE_DIR}>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(tgrun_library INTERFACE cxx_std_23)
# Its types may grow from one release to the next, so a program is compiled again for each.
set_target_properties(tgrun_library PROPERTIES OUTPUT_NAME tgrun EXPORT_NAME tgrun SOVERSION ${PROJECT_VERSION})
add_dependencies(tgrun_library tgrun-keeper)
