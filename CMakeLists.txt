cmake_minimum_required(VERSION 3.25)
project(PoolDialect VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "MLIR dialect and compiler for pooling")

include(CMakeDependentOption)
option(POOL_CORE_ONLY "Build only the dialect, its passes and pipelines" OFF)
cmake_dependent_option(POOL_INCLUDE_TESTS "Build the tests"
  ${PROJECT_IS_TOP_LEVEL} "NOT POOL_CORE_ONLY" OFF)
option(POOL_INSTALL "Generate install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(POOL_BUILD_FUZZERS "Build the fuzzers, and all else with sanitizers" OFF)

if(POOL_BUILD_FUZZERS)
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link)
  add_compile_options(${sanitizers} -fno-sanitize-recover=all
    -gline-tables-only -UNDEBUG)
  add_link_options(${sanitizers})
endif()

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
list(APPEND CMAKE_MODULE_PATH
  ${PROJECT_SOURCE_DIR}/cmake ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include(GNUInstallDirs)
include(PoolUpstream)
include(AddPool)

add_subdirectory(include/PoolDialect)
add_subdirectory(lib)
if(NOT POOL_CORE_ONLY)
  add_subdirectory(tools)
endif()
if(POOL_INCLUDE_TESTS)
  add_subdirectory(test)
endif()
if(POOL_INSTALL)
  include(PoolInstall)
endif()
