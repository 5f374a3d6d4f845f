# The example host, and a C program that needs every layer.
cmake_minimum_required(VERSION 3.25)
project(Hosts LANGUAGES C CXX)

add_subdirectory(../../../examples/host example)

find_package(PoolDialect 0.1 REQUIRED)
add_executable(capi ../../CAPI/capi.c)
target_link_libraries(capi PRIVATE PoolDialect::CAPI)
