cmake_minimum_required(VERSION 3.25)
project(PoolHost LANGUAGES C CXX)

set(POOL_GIT_URL "" CACHE STRING
  "Build PoolDialect from this repository instead of using an installed one")
set(POOL_GIT_TAG main CACHE STRING "The branch, tag or commit to build")

if(POOL_GIT_URL)
  include(FetchContent)
  set(POOL_CORE_ONLY ON)
  FetchContent_Declare(PoolDialect
    GIT_REPOSITORY ${POOL_GIT_URL} GIT_TAG ${POOL_GIT_TAG})
  FetchContent_MakeAvailable(PoolDialect)
else()
  find_package(PoolDialect REQUIRED)
endif()

add_executable(host host.cpp)
target_link_libraries(host PRIVATE PoolDialect::Pipelines)
