add_pool_library(PoolCAPI Pool.cpp LINK PoolExecution)
