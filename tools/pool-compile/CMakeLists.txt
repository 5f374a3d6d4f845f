add_pool_executable(pool-compile pool-compile.cpp LINK PoolDriver)
