add_pool_executable(pool-opt pool-opt.cpp LINK PoolFormat PoolPipelines PoolSupport)
