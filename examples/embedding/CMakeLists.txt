cmake_minimum_required(VERSION 3.25)
project(tgrun_examples LANGUAGES CXX)

if(NOT TARGET tgrun::tgrun)
  find_package(tgrun REQUIRED)
endif()

add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE tgrun::tgrun)

find_package(PkgConfig REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
add_executable(job_service job_service.cpp)
target_link_libraries(job_service PRIVATE tgrun::tgrun PkgConfig::HTTPLIB)
