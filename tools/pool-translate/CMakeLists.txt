add_pool_executable(pool-translate pool-translate.cpp
  LINK
  PoolFormat
  PoolONNX
  PoolPipelines
  PoolTFLite
)
