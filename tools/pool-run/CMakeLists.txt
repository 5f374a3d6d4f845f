add_pool_executable(pool-run pool-run.cpp LINK PoolDriver)
