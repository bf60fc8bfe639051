# A project that has folders named like tgrun's, and puts them on the include path of all that it builds.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
include_directories(${PROJECT_SOURCE_DIR})

if(TGRUN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tgrun GIT_REPOSITORY ${TGRUN_GIT_URL} GIT_TAG ${TGRUN_GIT_TAG})
  FetchContent_MakeAvailable(tgrun)
else()
  find_package(tgrun 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE tgrun::tgrun)
