find_package(benchmark REQUIRED)

add_executable(bench_parts parts.cpp)
target_link_libraries(bench_parts PRIVATE tgrun_machine benchmark::benchmark_main)

add_executable(bench_embedded embedded.cpp)
target_link_libraries(bench_embedded PRIVATE tgrun_actors)
add_dependencies(bench_embedded tgrun-keeper)
