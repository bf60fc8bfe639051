# The program that scripts/fuzz runs. The same sources are part of unit_tests.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
add_executable(tgrun-fuzz ${sources})
set_target_properties(tgrun-fuzz PROPERTIES UNITY_BUILD ${TGRUN_UNITY})
target_link_libraries(tgrun-fuzz PRIVATE tgrun_assist)
target_link_options(tgrun-fuzz PRIVATE -fsanitize=fuzzer)
