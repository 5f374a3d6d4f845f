add_pool_executable(pool-run pool-run.cpp LINK PoolDriver)
target_compile_definitions(pool-run PRIVATE POOL_VERSION="${PROJECT_VERSION}")
