set(POOL_MODELS_DIR "" CACHE PATH
  "A folder of real models for the tests, with an index.json")
set(POOL_TEST_PYTHON ${PROJECT_BINARY_DIR}/venv/bin/python CACHE FILEPATH
  "A Python with the packages in test/requirements.txt")
set(POOL_LIT_ARGS "-sv" CACHE STRING "Options for lit")

# Each file in Unit/ is a part of one GoogleTest program.
find_package(GTest REQUIRED)
file(GLOB unit_tests CONFIGURE_DEPENDS Unit/*.cpp)
add_pool_executable(pool-unit-tests ${unit_tests}
  LINK PoolExecution PoolReference GTest::gtest_main)
target_include_directories(pool-unit-tests PRIVATE ${PROJECT_SOURCE_DIR}/lib)

add_executable(pool-capi-test CAPI/capi.c)
target_link_libraries(pool-capi-test PRIVATE PoolCAPI)
add_subdirectory(Fuzz)

add_pool_executable(pool-property-test
  Property/Cases.cpp
  Property/Data.cpp
  Property/Layer.cpp
  Property/pool-property-test.cpp
  LINK PoolExecution PoolReference)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
separate_arguments(lit_args UNIX_COMMAND "${POOL_LIT_ARGS}")
add_custom_target(check-pool
  COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit ${lit_args} ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL)
