add_pool_executable(pool-compile pool-compile.cpp LINK PoolDriver)
target_compile_definitions(pool-compile PRIVATE POOL_VERSION="${PROJECT_VERSION}")
