add_pool_library(PoolFormat Format.cpp)
